-- Whose turn it is. Tenants go by their clocks, which count the worker time that they have used.
-- Within a tenant single checks go first, and its other lines take turns.

local CREDIT = 500 -- How far behind the others a clock may be. No tenant saves up a claim on hours.

local function tenants_lines(kind, task)
  return key(kind, jobs_line(task.tenant, task.queue))
end

-- `where` is 'tail', or 'head' for a task that has had its wait.
local function enqueue(task, where)
  call(where == 'head' and 'LPUSH' or 'RPUSH', key('line', task.line), task.id)
  count('waiting:' .. task.queue, 1)
  if call('ZADD', tenants_lines('lines', task), 'NX', now, task.line) == 1 then
    call('ZADD', key('turns', task.queue), 'NX', total(of_tenant(task.tenant, 'clock')), task.tenant)
    if task.batch then call('ZADD', tenants_lines('ages', task), task.submitted, task.line) end
  end
end

-- The task's line has nothing waiting any more.
local function leave_turns(task)
  call('ZREM', tenants_lines('lines', task), task.line)
  if task.batch then call('ZREM', tenants_lines('ages', task), task.line) end
  if call('EXISTS', tenants_lines('lines', task)) == 0 then
    call('ZREM', key('turns', task.queue), task.tenant)
  end
end

local function advance_clock(tenant, time)
  count(of_tenant(tenant, 'clock'), time)
  for _, queue in ipairs(QUEUES) do call('ZADD', key('turns', queue), 'XX', 'INCR', time, tenant) end
end

-- Returns the tenant with the lowest clock, and the first of `queues` in which it waits.
local function next_tenant(queues)
  local tenant, queue, lowest = nil, nil, math.huge
  for _, each in ipairs(queues) do
    local first = call('ZRANGE', key('turns', each), 0, 0, 'WITHSCORES')
    if first[1] and tonumber(first[2]) < lowest then
      tenant, queue, lowest = first[1], each, tonumber(first[2])
    end
  end
  if not tenant then return nil end
  local behind = total('pace') - lowest -- The pace is the highest clock that has had a turn.
  if behind < 0 then count('pace', -behind) end
  if behind > CREDIT then advance_clock(tenant, behind - CREDIT) end
  return tenant, queue
end

-- Takes the next task in fair order out of its line, and returns its ID.
local function dequeue(queues)
  local tenant, queue = next_tenant(queues)
  if not tenant then return nil end
  local lines = key('lines', jobs_line(tenant, queue))
  local line = call('ZRANGE', lines, 0, 0)[1] or jobs_line(tenant, queue)
  local id = call('LPOP', key('line', line))
  if id then count('waiting:' .. queue, -1) end
  if call('EXISTS', key('line', line)) == 1 then
    call('ZADD', lines, 'GT', now, line)
  else
    leave_turns(bare_task(line))
  end
  return id
end

-- Ends a lease, and charges its time. The line steps back for as long as it would take each of
-- the tenant's lines to have such a turn, so that one with quick tasks gets more turns.
local function release(task)
  local used = math.max(now - task.claimed, 0) + 1
  call('DEL', key('lease', task.token))
  task.token, task.claimed = nil, nil
  advance_clock(task.tenant, used)
  count(of_tenant(task.tenant, 'ms_worked'), used)
  local lines = tenants_lines('lines', task)
  call('ZADD', lines, 'XX', now + used * call('ZCARD', lines), task.line)
end

-- Drops a task, if it is waiting.
local function withdraw(task)
  if call('LREM', key('line', task.line), -1, task.id) == 0 then return end
  count('waiting:' .. task.queue, -1)
  drop_task(task)
  if call('EXISTS', key('line', task.line)) == 0 then leave_turns(task) end
end

-- Drops all tasks of a batch, however many, in a few steps. Their timers then lead nowhere.
local function clear_line(line)
  local task = bare_task(line)
  count_boards(task, 0 - (call('HGET', key('tasks', line), 'boards') or 0))
  count('waiting:' .. task.queue, -call('LLEN', key('line', line)))
  call('UNLINK', key('line', line), key('tasks', line))
  leave_turns(task)
  if call('GET', key('favoured')) == line then call('DEL', key('favoured')) end
end
