-- Lease the next task in fair order to a worker, and mark its jobs as running.
--
-- Arguments, beside those that lib/script.lua lists for workers
--   token          a random string, which becomes the proof of the lease
--   pool           the queue that the worker serves, or 'both'
--   message_from   the queue from which the worker has just consumed a message, if any
--   busy_with      the `tenant`, `queue` and `priority` of each long task that the worker holds
--   tenant, queue  on a Cluster, whose task the coordinator has chosen
--   held           on a Cluster, the bytes that this tenant holds
-- Reply
--   nil if no task is waiting. Otherwise the task as JSON, the names of its single jobs or of its
--   batch, and the text of each one's record.
--
-- Modules that only a rare case needs are required there, since each one loaded takes time.

local keys = require('keys')
local leases = require('leases')
local messages = require('messages')
local records = require('records')
local scheduler = require('scheduler')
local script = require('script')
local subqueues = require('subqueues')
local task_jobs = require('task_jobs')
local tasks = require('tasks')
local totals = require('totals')

-- A task with more rule checks than this leaves their records as 'queued'. It ends within
-- milliseconds, and rewriting every record would add a fifth to Redis's work.
local MAX_CHECKS_MARKED_RUNNING = 32
-- How many tasks with no work left one claim skips. The next claim goes on from there.
local MAX_SKIPPED = 8

local args = script.args

-- The next two functions mark a task's records as running. They return the jobs' names and the
-- records' texts, or nil if the task has no work left.

local function start_rows(task, attempts)
  local record, problem = require('open_records').load_batch(task)
  if problem == 'newer_release' then tasks.leave_for_newer_worker(task) end
  if not record then return nil end
  if record.state ~= 'running' or record.attempts < attempts then
    record.state, record.attempts = 'running', math.max(record.attempts, attempts)
    records.save(task.batch, record)
  end
  return {task.batch}, {cjson.encode(record)}
end

local function start_jobs(task, attempts)
  local jobs = task_jobs.load(task)
  if #jobs.names == 0 then
    require('splitting').split_jobs(task, 1, jobs) -- With no jobs to move, this only cleans up.
    return nil
  end
  task.attempts = attempts
  if task.queue == keys.BULK or #jobs.names <= MAX_CHECKS_MARKED_RUNNING then
    task_jobs.save(task, jobs, 1, #jobs.names, 'running')
  end
  return jobs.names, jobs.texts
end

-- Leases the task and returns the script's reply, or returns nil if the task has no work left.
local function lease(task)
  local names, texts = {}, {}
  if task.kind ~= 'reply' then
    local attempts = math.max(task.attempts, math.min(task.failures + 1, args.max_attempts))
    local start = task.batch and start_rows or start_jobs
    names, texts = start(task, attempts)
    if not names then return nil end
  end
  task.handed = nil
  leases.grant(task, args.token, args.pool, args.lease)
  -- The worker needs these to finish the task.
  task.prefix, task.held = keys.prefix, args.held
  return {cjson.encode(task), names, texts}
end

return script.run(function()
  script.allow_writes_when_full()
  if keys.is_single_redis then require('handoff').unpark() end
  -- The token may hold a task already: one handed to it just now, or from a claim whose reply was
  -- lost on its way.
  local held = leases.task_of(args.token)
  local is_repeat = held and not held.handed
  if args.message_from and not is_repeat then messages.note_consumed(args.message_from) end
  if held then return lease(held) end

  totals.prefetch({'pace:' .. args.pool, 'waiting:' .. keys.CHECKS, 'waiting:' .. keys.BULK})
  for _ = 0, MAX_SKIPPED do
    local tenant, queue = args.tenant, args.queue
    if not tenant then tenant, queue = scheduler.next_tenant(args.pool, args.busy_with) end
    local only_high = queue == keys.BULK and scheduler.held_of(tenant, args.busy_with) > 0
    local id = tenant and subqueues.pop(tenant, queue, only_high)
    if not id then return nil end

    local task, problem, text = tasks.load(id)
    if problem then
      require('recovery').handle_unreadable(task, problem, text)
    else
      local reply = lease(task)
      if reply then return reply end
    end
  end
end)
