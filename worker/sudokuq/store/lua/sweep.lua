-- Publish again what the broker or a worker dropped. Being a script, one sweep runs at a time.
-- Returns the number of parcels recovered, and 1 if there is more to do.

local STEP = 100   -- Parcels a sweep, so that Redis is never held for long.
local WINDOW = 32  -- Messages looked at, from the head of each queue.
local MOST_DOUBLINGS = 2

write_even_when_full()
if args.saw_outage then call('HSET', TOTALS, 'outage', now) end
local recovered, more = 0, 0

-- A corrupt parcel's jobs get a new one. Which rows of a batch it held is unknown, so that fails.
local function replace_corrupt(id, text, index)
  local parcel = new_parcel('jobs', BULK_QUEUE, now)
  local reason = 'parcel ' .. id .. ' is corrupt'
  parcel.id = id
  add_load(parcel, math.max(call('LLEN', key('parcel-jobs', id)), 1), 0)
  call('ZREM', index, id)
  for _, part in ipairs(divide(parcel, 1)) do send(part, 'head') end
  set_aside(reason, text)
  local batch = string.match(id, '/(.+)')
  if batch and open_record(batch) then end_corrupt_job(batch, reason) end
end

local function sound_parcel(id, index)
  local parcel, text, is_newer = load_parcel(id)
  -- Ending a batch may have taken this parcel out of the index since it was listed.
  if not parcel and not is_newer and call('ZSCORE', index, id) then
    replace_corrupt(id, text or '', index)
  end
  return parcel
end

-- Celery callers' messages have no place. While they fill the head of a queue, count them: once
-- as many have been taken as the queue held at some moment, all that was in it then has left.
local function passed_by_count(queue)
  local mark, goal = 'mark:' .. queue, 'mark-goal:' .. queue
  if total('adopted') < total(goal) then return nil end
  local passed = total(mark)
  call('HSET', TOTALS, mark, total('tail:' .. queue), goal, total('adopted') + call('LLEN', queue))
  return passed
end

-- A queue is sorted by place, so its head shows exactly which parcels have left it. However long
-- the queue, those behind the head are left alone.
local function note_departures(queue)
  local present, passed = {}, nil
  for i = 1, WINDOW do
    local text = call('LINDEX', queue, -i)
    if not text then
      passed = '+inf'
      break
    end
    local place = place_of(text)
    if place then present[place], passed = true, place end
  end
  passed = passed or passed_by_count(queue)
  if not passed then return end

  local waiting = key('waiting', queue)
  local ids = call('ZRANGEBYSCORE', waiting, '-inf', passed, 'LIMIT', 0, STEP)
  if #ids == STEP then more = 1 end
  for _, id in ipairs(ids) do
    local parcel = sound_parcel(id, waiting)
    if parcel and not present[parcel.place or 0] then
      -- Most likely a worker is about to claim it. It is lost only if that never happens.
      make_due(parcel, args.grace * 2 ^ math.min(parcel.repeats, MOST_DOUBLINGS))
    end
  end
end

local function recover(parcel)
  if parcel.claimed then
    local redis_was_away = parcel.claimed <= total('outage')
    retry(parcel, not redis_was_away and 'its worker stopped answering' or nil, true)
    recovered = recovered + 1
    return
  end
  if parcel.place then -- Its message was lost. Without a place, it was only resting.
    parcel.repeats = parcel.repeats + 1
    count('redeliveries', 1)
    recovered = recovered + 1
  end
  call('ZREM', DUE, parcel.id)
  send(parcel, 'head')
end

note_departures(QUEUE)
note_departures(BULK_QUEUE)

local due = call('ZRANGEBYSCORE', DUE, '-inf', now, 'LIMIT', 0, STEP)
if #due == STEP then more = 1 end
for i = #due, 1, -1 do
  local parcel = sound_parcel(due[i], DUE)
  if parcel then recover(parcel) end
end

-- With no parcel anywhere nothing is waiting, whatever a corrupt one may have left in the totals.
if call('EXISTS', DUE, key('waiting', QUEUE), key('waiting', BULK_QUEUE)) == 0 then
  for _, name in ipairs({'room', 'boards:' .. QUEUE, 'boards:' .. BULK_QUEUE}) do
    count(name, -total(name))
  end
end
return {recovered, more}
