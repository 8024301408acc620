-- The door for the first release. Its producers, and any of its workers that still run, keep work
-- in *parcels*, which become tasks here. Their records and chunks are read as they are.
--
--   parcel:P       string  a parcel, as JSON; a batch's are called TIME-NUMBER/ID
--   parcel-jobs:P  list    the IDs of its jobs
--   parcels:ID     set     a batch's parcels
--   waiting:QUEUE  zset    parcels with a message in the queue, in order
--   due            zset    the others, scored by when their lease or their rest ends

local PARCELS_A_STEP = 64
local NEWER_PARCEL_REST = 10000

local function is_sound_parcel(parcel)
  return (parcel.queue == CHECKS or parcel.queue == BULK)
    and are_numbers(parcel, {'submitted', 'boards', 'room', 'failures', 'repeats'})
    and (parcel.kind == 'jobs' or parcel.kind == 'reply'
      or type(parcel.batch) == 'string' and are_numbers(parcel, {'chunk', 'start', 'stop'}))
end

local function task_for(id, parcel)
  local line = parcel.batch and batch_line(parcel.batch, parcel.submitted)
  local task = new_task(line or jobs_line(DEFAULT_TENANT, parcel.queue))
  for _, field in ipairs({
    'submitted', 'failures', 'reason', 'repeats', 'chunk', 'start', 'stop', 'job', 'caller', 'record',
  }) do
    task[field] = parcel[field]
  end
  if parcel.kind == 'reply' then task.kind = 'reply' end
  if task.batch then list_for_good(task.batch, task.submitted * 1000) end
  if call('EXISTS', key('parcel-jobs', id)) == 1 then
    call('RENAME', key('parcel-jobs', id), key('task-jobs', task.id))
  end
  count('room', -parcel.room)
  count('boards:' .. task.queue, -parcel.boards)
  count_boards(task, task.batch and parcel.boards or call('LLEN', key('task-jobs', task.id)))
  save_task(task)
  return task
end

-- Returns the parcel's task, if it has one.
local function take_over(id)
  local text = get(key('parcel', id))
  local parcel, why = decode(text, is_sound_parcel)
  if why == 'newer' then
    call('ZADD', key('due'), now + NEWER_PARCEL_REST, id) -- Out of the others' way.
    return nil
  end
  local batch = string.match(id, '/(.+)')
  call('DEL', key('parcel', id))
  if batch then call('SREM', key('parcels', batch), id) end
  if parcel then return task_for(id, parcel) end

  local reason = 'parcel ' .. id .. ' is corrupt'
  set_aside(reason, text or '')
  if not batch then
    return task_for(id, {queue = BULK, submitted = now, boards = 0, room = 0, failures = 0, repeats = 0})
  end
  if open_record(batch) then end_corrupt_job(batch, reason) end
end

-- These two return whether there may be more.

local function take_over_waiting_parcels()
  local more = false
  for _, queue in ipairs(QUEUES) do
    local ids = call('ZRANGE', key('waiting', queue), 0, PARCELS_A_STEP - 1)
    for _, id in ipairs(ids) do
      call('ZREM', key('waiting', queue), id)
      local task = take_over(id)
      if task then
        enqueue(task, 'tail')
        owe_messages(task.queue, -1) -- The parcel's own message will do.
      end
    end
    more = more or #ids == PARCELS_A_STEP
  end
  return more
end

local function take_over_due_parcels()
  local ids = call('ZRANGEBYSCORE', key('due'), '-inf', now, 'LIMIT', 0, PARCELS_A_STEP)
  for i = #ids, 1, -1 do
    call('ZREM', key('due'), ids[i])
    local task = take_over(ids[i])
    if task then enqueue(task, 'head') end
  end
  return #ids == PARCELS_A_STEP
end

local function has_parcels()
  return call('EXISTS', key('due'), key('waiting', CHECKS), key('waiting', BULK)) > 0
end

local function oldest_parcel_age(queue)
  local id = call('ZRANGE', key('waiting', queue), 0, 0)[1]
  local parcel = id and decode(get(key('parcel', id)), is_sound_parcel)
  return parcel and now - parcel.submitted or 0
end
