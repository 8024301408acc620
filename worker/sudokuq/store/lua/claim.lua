-- Lease the next task in fair order, for a worker of `args.pool`. Returns nil if none waits.
-- Otherwise the task, the names of its jobs or its batch, and each one's record.
-- On a Cluster the hub has chosen `args.tenant` and `args.queue`.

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
  -- Many rule checks end within milliseconds. Saying that they run would add a fifth to their cost.
  if task.queue == BULK or #jobs.names <= FEW_JOBS or next(jobs.joining) then
    save_jobs(task, jobs, 1, #jobs.names, 'running')
  end
  return jobs.names, jobs.texts
end

local function hand_over(task)
  local names, texts = start(task)
  if not names then return nil end
  lease(task, args.token, args.pool)
  task.prefix = PREFIX
  return {cjson.encode(task), names, texts}
end

write_even_when_full()
local held = leased_task(args.token)
if held then return hand_over(held) end -- The answer to this very claim was lost.

if args.message_from then owe_messages(args.message_from, 1) end
take_over_waiting_parcels()
for _ = 0, MOST_SKIPPED do
  local tenant, queue = args.tenant, args.queue
  if not tenant then tenant, queue = next_tenant(args.pool) end
  local id = tenant and dequeue(tenant, queue)
  if not id then return nil end
  local task = readable_task(id)
  local reply = task and hand_over(task)
  if reply then return reply end
end
