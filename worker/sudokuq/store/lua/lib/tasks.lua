-- Creating, loading and saving tasks. A task is what a worker does in one go.
--
-- Each task belongs to a subqueue, named TENANT/QUEUE for a tenant's single jobs, and
-- TENANT/QUEUE/ID@SUBMITTED for a batch, with ^high or ^low after either for a `priority`. A task's
-- ID is SUBQUEUE#NUMBER, so the owner is known even of a task that cannot be read. Beside what its
-- ID says, a task has these fields:
--
--   kind                  'jobs' (single jobs), 'rows' (of a batch) or 'reply' (to a Celery caller)
--   submitted             when its first job was accepted
--   attempts              the number of attempts that its jobs' records show
--   failures, reason      how often it has failed through its own fault, and why it last did
--   repeats               how often it has been retried for any cause, which sets its backoff
--   token, pool, claimed  its lease's token, its worker's queue (or 'both'), and the lease's start
--   handed                whether it was handed off, and its worker has not been heard from since
--   signals               whether it was ever handed off, so that its end is signalled
--   charged               when its lease was last renewed, and so its tenant last charged
--   stalled, needs        when it began to wait for memory, and for how many bytes (for each row)
--   weight                for jobs: how full it is, while more jobs may still join it
--   stream                for jobs: whether the first was part of a stream (accept.lua)
--   chunk, start, stop    for rows: the first index of their chunk, and their own range
--   whole                 for rows: whether they are the whole chunk
--   job, record, caller   for a reply: the job's name, its ended record, and the caller's request

local keys = require('keys')
local script = require('script')
local stored = require('stored')
local totals = require('totals')

local NEWER_WORKER_WAIT_MS = 2000

local tasks = {}

local function suffix_for(priority)
  return priority and '^' .. priority or ''
end

function tasks.jobs_subqueue(tenant, queue, priority)
  return tenant .. '/' .. queue .. suffix_for(priority)
end

-- Returns the name of a batch's subqueue. The time tells it from a later batch with the same ID.
function tasks.batch_subqueue(name, submitted, priority)
  local id = string.match(name, '[^/]*$')
  local owner = keys.tenant_of(name) .. '/' .. keys.BULK
  return owner .. '/' .. id .. '@' .. submitted .. suffix_for(priority)
end

-- Returns a task with only what its ID, or the name of its subqueue, says about it.
function tasks.from_id(id)
  local subqueue, tenant, queue, batch_id, submitted, priority =
    string.match(id, '^(([^/]*)/([^/#^]*)/?([^@#^]*)@?(%d*)%^?(%l*))')
  local task = {
    v = stored.VERSION, id = id, subqueue = subqueue, tenant = tenant, queue = queue, kind = 'jobs',
    submitted = tonumber(submitted) or script.now, attempts = 0, failures = 0, repeats = 0,
  }
  if priority ~= '' then task.priority = priority end
  if batch_id ~= '' then
    task.kind = 'rows'
    task.batch = tenant == keys.DEFAULT_TENANT and batch_id or tenant .. '/' .. batch_id
  end
  return task
end

-- Returns a task with a new ID. It is neither saved nor queued yet.
function tasks.new(subqueue)
  return tasks.from_id(subqueue .. '#' .. script.digits(totals.increment('tasks', 1)))
end

local function is_valid(task)
  if not stored.are_numbers(task, {'submitted', 'attempts', 'failures', 'repeats'}) then
    return false
  end
  return task.kind == 'jobs' or task.kind == 'reply'
    or stored.are_numbers(task, {'chunk', 'start', 'stop'})
end

-- Returns the task. If it cannot be read, returns what its ID says, the problem ('missing',
-- 'corrupt' or 'newer_release'), and the stored text.
function tasks.load(id)
  local subqueue = string.match(id, '^[^#]*')
  local text = redis.call('HGET', keys.tasks .. subqueue, id)
  local task, problem = stored.decode(text, is_valid)
  if not task then return tasks.from_id(id), problem, text end
  task.subqueue = subqueue
  return task
end

-- Returns the text that is stored. In it, the field `subqueue` is called `line`.
function tasks.save(task)
  local subqueue = task.subqueue
  task.line, task.subqueue = subqueue, nil
  local text = cjson.encode(task)
  redis.call('HSET', keys.tasks .. subqueue, task.id, text)
  task.subqueue = subqueue
  return text
end

function tasks.delete(task)
  redis.call('HDEL', keys.tasks .. task.subqueue, task.id)
  redis.call('ZREM', keys.timers, task.id)
end

-- Returns whether the task's batch has ended, which deletes all the batch's tasks at once.
function tasks.has_batch_ended(task)
  return task.batch and redis.call('EXISTS', keys.tasks .. task.subqueue) == 0
end

-- Adds boards to the backlog or, if `boards` is negative, takes them out of it.
function tasks.count_boards(task, boards)
  totals.add_for_tenant(task.tenant, 'boards:' .. task.queue, boards)
  if task.batch and redis.call('HINCRBY', keys.tasks .. task.subqueue, 'boards', boards) == 0 then
    redis.call('HDEL', keys.tasks .. task.subqueue, 'boards')
  end
end

-- Has the sweeper queue the task again after `delay` ms, unless it has been finished by then.
function tasks.set_timer(task, delay)
  redis.call('ZADD', keys.timers, script.now + delay, task.id)
end

-- Puts off a task that needs a worker of a newer release. It is offered again later.
function tasks.leave_for_newer_worker(task)
  tasks.set_timer(task, NEWER_WORKER_WAIT_MS)
end

return tasks
