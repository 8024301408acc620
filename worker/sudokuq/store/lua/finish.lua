-- Store what a worker found. A worker whose parcel has moved on changes nothing, so each job and
-- each row is stored and counted once. What the worker had no time for goes back to the head of
-- the queue, in two halves so that others can help. Returns the parcels in hand, or nil if stale.

write_even_when_full()
local parcel = held_parcel(args.parcel, args.place)
if not parcel then return nil end

local function requeue_rest(ended_jobs)
  for _, part in ipairs(divide(parcel, 2, ended_jobs)) do send(part, 'head') end
end

if parcel.kind == 'jobs' then
  local ended = {}
  for _, ending in ipairs(args.endings) do
    local record = open_record(ending.id)
    ended[ending.id] = true
    if record and record.parcel == parcel.id then
      record.findings, record.error = ending.findings, ending.error
      end_job(ending.id, record, ending.error and 'failed' or 'done')
      if ending.findings then count('judged', 1) end
    end
  end
  requeue_rest(ended)
elseif parcel.kind == 'chunk' then
  local record = open_record(parcel.batch)
  if not record then return nil end
  parcel.start = parcel.start + args.rows
  call('ZADD', key('rows', parcel.batch), parcel.start, ARGV[2])
  requeue_rest()
  record.done = record.done + args.rows
  for name, amount in pairs(args.counts) do
    record.counts[name] = (record.counts[name] or 0) + amount
  end
  count('judged', (args.counts.valid or 0) + (args.counts.invalid or 0))
  if record.done == record.total then
    end_job(parcel.batch, record, 'done')
  else
    save_record(parcel.batch, record)
    announce(parcel.batch)
  end
else
  drop_parcel(parcel)
end
return in_hand
