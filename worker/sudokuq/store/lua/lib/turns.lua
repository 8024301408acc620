-- Whose turn it is. Tenants go by their clocks, which count the worker time that they have used.
-- Within a tenant single checks go first, and its other lines take turns.
--
-- A *pool* is the workers that serve both queues, or those that serve just one. A tenant has a
-- clock for each, so that heavy use of one pool does not cost it its turns in another.

local BOTH = 'both'
local CREDIT = 500 -- How far behind the others a clock may be. No tenant saves up a claim on hours.
local LONGEST_STEP_BACK = 10000

local charged -- What this script has charged, for a partition's report.

local function turns(pool, queue)
  return key('turns', pool .. ':' .. queue)
end

local function tenants_lines(kind, task)
  return key(kind, jobs_line(task.tenant, task.queue))
end

-- The task's line has something waiting.
local function join_turns(task)
  if call('ZADD', tenants_lines('lines', task), 'NX', now, task.line) == 0 then return end
  for _, pool in ipairs({BOTH, task.queue}) do
    local time = total(of_tenant(task.tenant, 'clock:' .. pool))
    call('ZADD', turns(pool, task.queue), 'NX', time, task.tenant)
  end
  if task.batch then call('ZADD', tenants_lines('ages', task), task.submitted, task.line) end
end

-- `where` is the 'tail' of its line, its 'head', or the 'front', which also brings the line's turn.
local function enqueue(task, where)
  call(where == 'tail' and 'RPUSH' or 'LPUSH', key('line', task.line), task.id)
  count_for(task.tenant, 'waiting:' .. task.queue, 1)
  join_turns(task)
  if where == 'front' then call('ZADD', tenants_lines('lines', task), 0, task.line) end
end

-- The task's line has nothing waiting any more.
local function leave_turns(task)
  call('ZREM', tenants_lines('lines', task), task.line)
  if task.batch then call('ZREM', tenants_lines('ages', task), task.line) end
  if call('EXISTS', tenants_lines('lines', task)) == 0 then
    call('ZREM', turns(BOTH, task.queue), task.tenant)
    call('ZREM', turns(task.queue, task.queue), task.tenant)
  end
end

local function advance_clock(tenant, pool, time)
  count(of_tenant(tenant, 'clock:' .. pool), time)
  for _, queue in ipairs(QUEUES) do call('ZADD', turns(pool, queue), 'XX', 'INCR', time, tenant) end
end

-- Returns the tenant with the lowest clock, and the first queue in which it waits for this pool.
local function next_tenant(pool)
  local tenant, queue, lowest = nil, nil, math.huge
  for _, each in ipairs(QUEUES) do
    local first = call('ZRANGE', turns(pool, each), 0, 0, 'WITHSCORES')
    if first[1] and tonumber(first[2]) < lowest then
      tenant, queue, lowest = first[1], each, tonumber(first[2])
    end
  end
  if not tenant then return nil end
  local pace = 'pace:' .. pool -- The highest clock that has had a turn.
  local behind = total(pace) - lowest
  if behind < 0 then count(pace, -behind) end
  if behind > CREDIT then advance_clock(tenant, pool, behind - CREDIT) end
  return tenant, queue
end

-- Takes the tenant's next task out of its line, and returns its ID.
local function dequeue(tenant, queue)
  local lines = key('lines', jobs_line(tenant, queue))
  local line = call('ZRANGE', lines, 0, 0)[1] or jobs_line(tenant, queue)
  local id = call('LPOP', key('line', line))
  if id then count_for(tenant, 'waiting:' .. queue, -1) end
  if call('EXISTS', key('line', line)) == 1 then
    call('ZADD', lines, 'GT', now, line)
  else
    leave_turns(bare_task(line))
  end
  if not id and call('EXISTS', lines) == 0 then -- Or a hub would send workers here for ever.
    count_for(tenant, 'waiting:' .. queue, -total(of_tenant(tenant, 'waiting:' .. queue)))
  end
  return id
end

-- The line steps back for as long as it would take each of the tenant's lines to have such a turn,
-- so that one with quick tasks gets its turns sooner.
local function charge_time(task, used)
  local lines = tenants_lines('lines', task)
  advance_clock(task.tenant, task.pool, used)
  call('ZADD', lines, 'XX', now + math.min(used * call('ZCARD', lines), LONGEST_STEP_BACK), task.line)
end

-- Charges the time of a lease, up to `most`.
local function charge(task, most)
  local used = math.min(math.max(now - task.claimed, 0) + 1, most)
  charge_time(task, used)
  count(of_tenant(task.tenant, 'ms_worked'), used)
  charged = {tenant = task.tenant, queue = task.queue, pool = task.pool, time = used}
end

-- Drops a task, if it is waiting.
local function withdraw(task)
  if call('LREM', key('line', task.line), -1, task.id) == 0 then return end
  count_for(task.tenant, 'waiting:' .. task.queue, -1)
  drop_task(task)
  if call('EXISTS', key('line', task.line)) == 0 then leave_turns(task) end
end

-- Drops all tasks of a batch, however many, in a few steps. Their timers then lead nowhere.
local function clear_line(line)
  local task = bare_task(line)
  count_boards(task, 0 - (call('HGET', key('tasks', line), 'boards') or 0))
  count_for(task.tenant, 'waiting:' .. task.queue, -call('LLEN', key('line', line)))
  call('UNLINK', key('line', line), key('tasks', line))
  leave_turns(task)
  if call('HGET', key('favoured'), 'line') == line then call('DEL', key('favoured')) end
end
