-- Tasks. One is some single jobs, some rows of a batch, or a reply to a Celery caller.
--
-- Each belongs to a line: TENANT/QUEUE for a tenant's single jobs, and TENANT/QUEUE/ID@SUBMITTED
-- for a batch. Its ID is LINE#NUMBER, so even a task that cannot be read is known to be someone's.

local function job_name(tenant, id)
  return tenant == DEFAULT_TENANT and id or tenant .. '/' .. id
end

local function jobs_line(tenant, queue)
  return tenant .. '/' .. queue
end

local function batch_line(name, submitted)
  return jobs_line(tenant_of(name), BULK) .. '/' .. string.match(name, '[^/]*$') .. '@' .. submitted
end

-- What its ID alone says of a task.
local function bare_task(id)
  local line, tenant, queue, batch, submitted =
    string.match(id, '^(([^/]*)/([^/#]*)/?([^@#]*)@?(%d*))')
  return {
    v = VERSION, id = id, line = line, tenant = tenant, queue = queue,
    kind = batch == '' and 'jobs' or 'rows', batch = batch ~= '' and job_name(tenant, batch) or nil,
    submitted = tonumber(submitted) or now, attempts = 0, failures = 0, repeats = 0,
  }
end

local function new_task(line)
  return bare_task(line .. '#' .. call('HINCRBY', TOTALS, 'tasks', 1))
end

local function is_sound_task(task)
  return are_numbers(task, {'submitted', 'attempts', 'failures', 'repeats'})
    and (task.kind == 'jobs' or task.kind == 'reply' or are_numbers(task, {'chunk', 'start', 'stop'}))
end

-- Returns the task. If it cannot be read: what its ID says of it, why, and what is stored.
local function load_task(id)
  local bare = bare_task(id)
  local text = call('HGET', key('tasks', bare.line), id)
  local task, why = decode(text, is_sound_task)
  return task or bare, why, text
end

local function save_task(task)
  call('HSET', key('tasks', task.line), task.id, cjson.encode(task))
end

local function drop_task(task)
  call('HDEL', key('tasks', task.line), task.id)
  call('ZREM', key('timers'), task.id)
end

-- Its batch has ended, and all its tasks went with it.
local function is_dropped(task)
  return task.batch and call('EXISTS', key('tasks', task.line)) == 0
end

-- Counts boards into or, if negative, out of the backlog.
local function count_boards(task, boards)
  count_for(task.tenant, 'boards:' .. task.queue, boards)
  if task.batch and call('HINCRBY', key('tasks', task.line), 'boards', boards) == 0 then
    call('HDEL', key('tasks', task.line), 'boards')
  end
end

local function set_timer(task, delay)
  call('ZADD', key('timers'), now + delay, task.id)
end

-- A token is the worker's proof. Once the lease has ended, whatever it sends is ignored.
local function lease(task, token, pool)
  task.token, task.pool, task.claimed, task.weight = token, pool, now, nil
  save_task(task)
  set_timer(task, args.lease)
  call('SET', key('lease', token), task.id, 'PX', args.lease)
end

local function release(task)
  call('DEL', key('lease', task.token))
  task.token = nil
end

local function leased_task(token)
  local id = call('GET', key('lease', token))
  local task = id and load_task(id)
  if task and task.token == token then return task end
  if task and is_dropped(task) then
    call('DEL', key('lease', token))
    call('ZREM', key('timers'), id)
  end
end
