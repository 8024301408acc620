-- Lease the next task in fair order, of those in `args.queues`. Returns nil if none waits.
-- Otherwise the task, the names of its jobs or its batch, and each one's record.

local FEW_JOBS = 32
local MOST_SKIPPED = 8 -- Tasks that turn out to hold nothing. The next claim goes on from there.

-- Marks the task's records as running. Returns their names and texts, or nil if there is no work.
local function start(task)
  if task.kind == 'reply' then return {}, {} end
  local attempts = math.max(task.attempts, math.min(task.failures + 1, args.max_attempts))
  if task.batch then
    local record, why = open_batch(task)
    if why == 'newer' then set_timer(task, NEWER_REST) end
    if not record then return nil end
    if record.state ~= 'running' or record.attempts < attempts then
      record.state, record.attempts = 'running', math.max(record.attempts, attempts)
      save_record(task.batch, record)
    end
    return {task.batch}, {cjson.encode(record)}
  end

  local jobs = open_jobs(task)
  if #jobs.names == 0 then
    divide_jobs(task, 1, jobs)
    return nil
  end
  task.attempts = attempts
  -- Many rule checks end within milliseconds, and saying that they run would add a fifth to their cost.
  if task.queue == BULK or #jobs.names <= FEW_JOBS or next(jobs.joining) then
    save_jobs(task, jobs, 1, #jobs.names, 'running')
  end
  return jobs.names, jobs.texts
end

write_even_when_full()
local held = leased_task(args.token) -- The answer to this very claim was lost.
if not held then
  if args.message_from then owe_messages(args.message_from, 1) end
  take_over_waiting_parcels()
end

for _ = 0, MOST_SKIPPED do
  local id = not held and dequeue(args.queues)
  local task = held or id and readable_task(id)
  if not (task or id) then return nil end
  local names, texts
  if task then names, texts = start(task) end
  if names then
    lease(task, args.token)
    return {cjson.encode(task), names, texts}
  end
  held = nil
end
