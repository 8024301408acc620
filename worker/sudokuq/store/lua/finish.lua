-- Store a task's results, and end its lease.
--
-- A worker whose lease has ended changes nothing, so each job and each row is stored and counted
-- once. Work that it had no time for goes back to the head of the subqueue, in parts, so that
-- other workers can help.
--
-- Arguments, beside those that lib/script.lua lists for workers
--   token, task    the lease token, and the task's ID
--   worked         how many milliseconds the worker spent on the task
--   names, growth  for single jobs: those that it ended, and how many bytes their records grow by
--   sizes          for single jobs: the bytes of each one's job and ref, while it was open
--   held, memory_limits  see lib/holdings.lua
--   park, pool     after rule checks: how many milliseconds the worker would wait for a handoff,
--                  if at all, and its pool (lib/handoff.lua)
--   rows, counts   for a batch: how many rows it judged, and their tally ('valid' and so on)
--   ARGV[2] on     the outcome of each single job, as store/records.py packs it, or the batch's
--                  one chunk of results
-- Reply
--   'stored', 'stale' (the lease had ended) or 'stalled' (Redis has no memory for the results),
--   and then what the worker is to do next:
--   'claim'   more tasks are waiting
--   'pause'   the task was part of a stream (accept.lua), so let the next one fill, and then claim
--   'wait'    it is parked
--   'leave'   nothing is waiting
--
-- Modules that only a rare case needs are required there, since each one loaded takes time.

local holdings = require('holdings')
local keys = require('keys')
local leases = require('leases')
local listing = require('listing')
local notifications = require('notifications')
local outcomes = require('outcomes')
local records = require('records')
local scheduler = require('scheduler')
local script = require('script')
local task_jobs = require('task_jobs')
local tasks = require('tasks')
local totals = require('totals')

-- Fair scheduling charges a tenant for `worked` and at most this much more, for round trips. A
-- longer lease was held up by an outage.
local MAX_OVERHEAD_MS = 50

local args = script.args

-- Keeps the task out of the queue until Redis has the memory that it `needs`.
local function stall(task, needs)
  require('recovery').stall(task, needs)
  return 'stalled'
end

-- Counts jobs that have ended. `groups` holds lists of their names, under the start of their
-- outcomes, `"state":"STATE","submitted":TIME`, so that jobs accepted together are counted at once.
local function count_outcomes(task, groups)
  for state_and_time, names in pairs(groups) do
    local state, submitted = string.match(state_and_time, ':"(%l+)".*:(%d+)')
    outcomes.count(task.tenant, state, tonumber(submitted), #names)
    if state == 'done' then
      totals.add_for_tenant(task.tenant, 'judged', #names)
    else
      for _, name in ipairs(names) do listing.add_failed(name, tonumber(submitted)) end
    end
  end
end

-- Ends each of the task's open jobs that has an outcome in ARGV, and returns the others.
local function end_jobs(task)
  local index_of, open_bytes, ended_bytes = {}, 0, 0
  for i, name in ipairs(args.names) do index_of[name] = i end
  local record_start = string.format(
    '{"attempts":%d,"finished":%d,"expires":%s,', task.attempts, script.now, outcomes.expires)

  local jobs = task_jobs.load(task)
  -- `newer` names the jobs that a newer release stored, which stay in the task for its workers.
  local unfinished = {names = {}, texts = {}, newer = jobs.newer, listed = jobs.listed}
  local groups = {}
  for i, name in ipairs(jobs.names) do
    local index, text = index_of[name], jobs.texts[i]
    if index then
      local outcome = ARGV[index + 1]
      open_bytes = open_bytes + holdings.OPEN_JOB_BYTES + args.sizes[index]
      ended_bytes = ended_bytes + holdings.RECORD_BYTES + #record_start + #outcome
      -- A user's own text cannot match these, because its quotation marks are escaped.
      local has_callers = string.find(text, 'callers":', 1, true)
      local wants_webhook = string.find(text, '"notify":true', 1, true)
      outcomes.store(name, record_start .. outcome, has_callers, wants_webhook)
      local state_and_time = string.match(outcome, '^[^,]*,[^,]*')
      groups[state_and_time] = groups[state_and_time] or {}
      table.insert(groups[state_and_time], name)
    else
      table.insert(unfinished.names, name)
      table.insert(unfinished.texts, text)
    end
  end
  count_outcomes(task, groups)
  holdings.add_open(task.tenant, -open_bytes)
  if ended_bytes > 0 then holdings.add_ended(task.tenant, ended_bytes) end
  return unfinished
end

local function finish_jobs(task)
  local growth = args.growth - holdings.TASK_BYTES
  if growth > 0 and not require('result_memory').reserve_for_jobs(task, growth) then
    return stall(task, growth)
  end
  local unfinished = end_jobs(task)
  if task.signals then require('handoff').signal_end(task) end
  if #unfinished.names == 0 and #unfinished.newer == 0 then
    task_jobs.delete_with_task(task, unfinished.listed)
  else
    local splitting = require('splitting')
    local parts = splitting.parts_for(#unfinished.names, #args.names)
    splitting.requeue(splitting.split_jobs(task, parts, unfinished), 'head')
  end
  return 'stored'
end

-- Adds the task's rows to the progress of its batch, and ends the batch if they were its last.
local function update_batch(task, record)
  record.done = record.done + args.rows
  for kind, rows in pairs(args.counts) do
    record.counts[kind] = (record.counts[kind] or 0) + rows
  end
  local judged = (args.counts.valid or 0) + (args.counts.invalid or 0)
  totals.add_for_tenant(task.tenant, 'judged', judged)
  totals.add_for_tenant(task.tenant, 'rows:failed', args.counts.failed or 0)
  if record.done == record.total then
    outcomes.end_job(task.batch, record, 'done')
  else
    records.save(task.batch, record)
    notifications.send(task.batch)
  end
end

local function finish_rows(task)
  local record = require('open_records').load_batch(task)
  if not record then return 'stale' end

  local chunks, results = keys.chunks .. task.batch, ARGV[2]
  -- A chunk of boards can be deleted early only if this task has the `whole` of it.
  local frees_chunk = task.whole and task.start + args.rows == task.stop
  local freed_bytes = frees_chunk and redis.call('HSTRLEN', chunks, task.chunk) or 0
  local row_growth = (#results - freed_bytes - holdings.TASK_BYTES) / args.rows
  if not require('result_memory').reserve_for_rows(task, record, row_growth, args.rows) then
    return stall(task, row_growth)
  end
  if frees_chunk then redis.call('HDEL', chunks, task.chunk) end

  freed_bytes = math.min(freed_bytes, record.board_bytes or 0) -- Format 2 did not count boards.
  record.board_bytes = (record.board_bytes or 0) - freed_bytes
  record.row_bytes = (record.row_bytes or 0) + #results
  holdings.add_open(task.tenant, #results - freed_bytes)

  task.start = task.start + args.rows
  redis.call('ZADD', keys.rows .. task.batch, task.start, results)
  tasks.count_boards(task, -args.rows)
  local splitting = require('splitting')
  local parts = splitting.parts_for(task.stop - task.start, args.rows)
  splitting.requeue(splitting.split(task, parts), 'head')
  update_batch(task, record)
  return 'stored'
end

-- Reads the counters that a quick task of single jobs needs, which would be read one by one.
local function prefetch_counters(own, task)
  totals.prefetch({
    'waiting:sudokuq', 'waiting:sudokuq.bulk', 'boards:' .. task.queue, 'judged', 'jobs:done',
    'within:5', 'ms_to_result', own .. 'boards:sudokuq', own .. 'boards:sudokuq.bulk',
    own .. 'judged', own .. 'jobs:done', own .. 'clock:' .. task.pool, own .. 'ms_worked',
    own .. 'bytes:held', own .. 'open_bytes', own .. 'kept_until',
  })
end

local function next_step(may_stay, is_stream)
  local checks, bulk = totals.get('waiting:' .. keys.CHECKS), totals.get('waiting:' .. keys.BULK)
  if may_stay and is_stream and checks <= 1 and bulk == 0 then return 'pause' end
  if checks + bulk > 0 then return 'claim' end
  if not may_stay then return 'leave' end
  require('handoff').park(args.park)
  return 'wait'
end

local function finish(task)
  prefetch_counters(totals.of_tenant(task.tenant, ''), task)
  scheduler.charge_lease(task, args.worked + MAX_OVERHEAD_MS)
  leases.release(task)
  if task.kind == 'jobs' then return finish_jobs(task) end
  if task.kind == 'rows' then return finish_rows(task) end
  tasks.delete(task) -- A reply has no results to store.
  return 'stored'
end

return script.run(function()
  script.allow_writes_when_full()
  local task = leases.task_of(args.token)
  -- If the first reply to this call was lost, the worker may have been handed a task since.
  if task and task.id ~= args.task then return {'stale', 'claim'} end
  local status = task and finish(task) or 'stale'
  return {status, next_step(args.park, task and task.stream)}
end)
