-- Store what a worker found. One whose lease has ended changes nothing, so each job and each row
-- is stored and counted once. What it had no time for goes back to the head of the line, in two
-- halves so that others can help.
--
-- ARGV holds the ending of each single job in `args.names`, or a batch's chunk of results.
-- Returns 'stored', 'stale' or 'stalled', and whether tasks are waiting.

local TASK_BYTES = 400 -- About what Redis needs for a task.
local TRIPS_TIME = 50 -- A lease that outlasts the work by more was held up by an outage.

-- Each of these returns nil or, if it stored nothing for want of room, how many bytes it needs.

local function finish_jobs(task)
  if not take_room_for_results(task, args.growth - TASK_BYTES) then return args.growth end
  local endings = {}
  for i, name in ipairs(args.names) do endings[name] = ARGV[i + 1] end
  put_back(divide_jobs(task, 2, end_jobs(task, open_jobs(task), endings)), 'head')
end

local function finish_rows(task, record)
  local chunks, results = key('chunks', task.batch), ARGV[2]
  local frees_chunk = task.whole and task.start + args.rows == task.stop
  local growth = #results - TASK_BYTES - (frees_chunk and call('HSTRLEN', chunks, task.chunk) or 0)
  if not take_room_for_results(task, growth) then return growth end

  if frees_chunk then call('HDEL', chunks, task.chunk) end
  task.start = task.start + args.rows
  call('ZADD', key('rows', task.batch), task.start, results)
  count_boards(task, -args.rows)
  note_growth(task)
  put_back(divide(task, 2), 'head')
  record.done = record.done + args.rows
  for kind, rows in pairs(args.counts) do record.counts[kind] = (record.counts[kind] or 0) + rows end
  count_for(task.tenant, 'judged', (args.counts.valid or 0) + (args.counts.invalid or 0))
  count_for(task.tenant, 'rows:failed', args.counts.failed or 0)
  if record.done == record.total then
    end_job(task.batch, record, 'done')
  else
    save_record(task.batch, record)
    announce(task.batch)
  end
end

local function finish(task)
  local growth
  if task.kind == 'jobs' then
    growth = finish_jobs(task)
  elseif task.kind == 'reply' then
    drop_task(task)
  else
    local record = open_batch(task)
    if not record then return 'stale' end
    growth = finish_rows(task, record)
  end
  if growth then stall(task, growth) end
  return growth and 'stalled' or 'stored'
end

write_even_when_full()
local task, answer = leased_task(args.token), 'stale'
if task and task.id == args.task then
  charge(task, args.worked + TRIPS_TIME)
  release(task)
  answer = finish(task)
end
return {answer, total('waiting:' .. CHECKS) + total('waiting:' .. BULK) > 0 and 1 or 0}
