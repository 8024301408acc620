-- Take a lease on a parcel. Returns nil if it is stale. Otherwise the parcel, and then:
-- for jobs, the ID and fields of each; for a chunk, the batch's fields and the chunk's boards.

write_even_when_full()
local parcel = held_parcel(args.parcel, args.place)
if not parcel then return nil end

local function start(id, record)
  record.state = 'running'
  record.attempts = math.max(record.attempts, math.min(parcel.failures + 1, args.max_attempts))
  save_record(id, record)
  return type(record.job) == 'string' and record.job or ''
end

local work = {}
if parcel.kind == 'jobs' then
  for _, job in ipairs(open_jobs(parcel, {})) do
    work[#work + 1] = job[1]
    work[#work + 1] = start(job[1], job[2])
  end
elseif parcel.kind == 'chunk' then
  local record = open_record(parcel.batch)
  if record then
    work = {start(parcel.batch, record), call('HGET', key('chunks', parcel.batch), parcel.chunk) or ''}
  elseif call('EXISTS', key('job', parcel.batch)) == 0 then
    clear_batch(parcel.batch, now) -- Someone deleted the record.
  end
end

if #work == 0 and parcel.kind ~= 'reply' then
  -- Ending a batch has dropped its parcels already.
  if parcel.kind == 'jobs' then drop_parcel(parcel) end
  return nil
end

parcel.claimed = now
save_parcel(parcel)
make_due(parcel, args.lease)
return {cjson.encode(parcel), work}
