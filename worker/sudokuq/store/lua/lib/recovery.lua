-- What becomes of a task that failed, was interrupted, found no memory, or cannot be read.

local dead_letters = require('dead_letters')
local keys = require('keys')
local leases = require('leases')
local open_records = require('open_records')
local result_memory = require('result_memory')
local script = require('script')
local splitting = require('splitting')
local subqueues = require('subqueues')
local tasks = require('tasks')
local totals = require('totals')
local webhooks = require('webhooks')

-- A failed task is split this many ways, which isolates one bad board among thousands in 3 rounds.
local PARTS_AFTER_FAILURE = 16
local FIRST_BACKOFF_MS, MAX_DOUBLINGS = 250, 7

local recovery = {}

-- Replaces a task with one that holds its unfinished work and keeps its history of failures.
-- Returns the new task, which is not yet saved, or nil if no work is left.
local function replace(task)
  local replacement = splitting.split(task, 1)[1]
  if replacement then
    replacement.failures, replacement.reason = task.failures, task.reason
    replacement.repeats, replacement.whole = task.repeats, task.whole
  end
  return replacement
end

local function has_several_boards(task)
  if task.kind == 'rows' then return task.stop - task.start > 1 end
  return redis.call('LLEN', keys.task_jobs .. task.id) > 1
end

-- Ends a task's lease, and has its work done again. `when` is 'at_once' or 'after_backoff'.
--
-- `reason` says why the task failed. It is nil if the task is not at fault, and uses no attempt.
-- A failed task with several boards is split instead, so only a board that fails alone is blamed.
-- `failures` counts the attempts used up, and `repeats` counts every retry.
function recovery.retry(task, reason, when)
  -- A process that died or froze while it was parked has never seen the task that was handed to it.
  -- That is known if it is still in the mailbox, and assumed if its short first lease has run out.
  local is_unseen = task.handed
    and (when == 'at_once' or redis.call('EXISTS', keys.mailbox .. task.token) == 1)
  if is_unseen then return recovery.put_back(task) end
  leases.release(task)
  totals.add('redeliveries', 1)
  local name = task.batch or task.job
  local names = name and {name} or redis.call('LRANGE', keys.task_jobs .. task.id, 0, -1)
  local cause = reason or 'Redis was away, or another task ended its process'
  script.warn('a task will be tried again: ' .. cause, task.tenant, names)
  if reason and has_several_boards(task) then
    return splitting.requeue(splitting.split(task, PARTS_AFTER_FAILURE), 'next')
  end

  local replacement = replace(task)
  if not replacement then return end
  if reason then replacement.failures, replacement.reason = replacement.failures + 1, reason end
  replacement.repeats = replacement.repeats + 1
  if when == 'at_once' then return splitting.requeue({replacement}, 'next') end
  tasks.save(replacement)
  local doublings = math.min(replacement.repeats - 1, MAX_DOUBLINGS)
  tasks.set_timer(replacement, FIRST_BACKOFF_MS * 2 ^ doublings)
end

-- Ends a task's lease through no fault of its own, and queues whatever work it has left.
function recovery.put_back(task)
  leases.release(task)
  splitting.requeue({replace(task)}, 'next')
end

-- Keeps a task out of the queue until Redis has the bytes that it `needs`, which for a batch are
-- those of each row. Single jobs whose results might never fit together are split instead, but only
-- in two, because tasks take memory too.
function recovery.stall(task, needs)
  if not task.batch and has_several_boards(task) and result_memory.might_never_fit(task, needs) then
    return splitting.requeue(splitting.split(task, 2), 'head')
  end
  local replacement = replace(task)
  if not replacement then return end
  replacement.stalled, replacement.needs = script.now, needs
  tasks.save(replacement)
  redis.call('ZREM', keys.timers, replacement.id)
  redis.call('ZADD', keys.stalled, script.now, replacement.id)
end

-- Deals with a task that `tasks.load` could not read. A corrupt task's single jobs get a new task.
-- Which rows of a batch it held is unknown, so its batch fails.
function recovery.handle_unreadable(task, problem, text)
  if problem == 'newer_release' then return tasks.leave_for_newer_worker(task) end
  local reason = 'task ' .. task.id .. ' is corrupt'
  if text then dead_letters.add(reason, text) end
  if not task.batch then return splitting.requeue(splitting.split(task, 1), 'head') end

  local record = open_records.load_batch(task)
  if not record then return end
  open_records.fail_as_corrupt(task.batch, reason)
  if record.notify then webhooks.add(task.batch) end
  subqueues.delete_batch(task.subqueue)
end

return recovery
