-- Job records. `end_job` is the only way into an ended state, and nothing leads out of one.

-- Upper bounds of the time-to-result histogram. store/overview.py reads them back by name.
local BUCKETS = {5, 25, 100, 500, 2500, 10000, 60000, 600000}

local function new_record(digest, ref)
  return {v = FORMAT, state = 'queued', digest = digest, ref = ref, submitted = now, attempts = 0}
end

local STATES = {queued = true, running = true, done = true, failed = true, cancelled = true}

local function is_sound_record(record)
  return STATES[record.state or ''] and type(record.submitted) == 'number'
    and type(record.attempts) == 'number'
    and (not record.total or (are_numbers(record, {'total', 'done'}) and type(record.counts) == 'table'))
end

local function load_record(id)
  return load_json(key('job', id), is_sound_record)
end

local function save_record(id, record)
  call('SET', key('job', id), cjson.encode(record))
end

local function is_open(record)
  return record.state == 'queued' or record.state == 'running'
end

-- Waiting clients also look again by themselves, so an ACL that forbids the channel loses nothing.
local function announce(id)
  redis.pcall('PUBLISH', key('news', id), '')
end

-- A reply is a parcel like any other, so it too is delivered at least once.
local function send_replies(id, record_text)
  for _, caller in ipairs(call('LRANGE', key('callers', id), 0, -1)) do
    local reply = new_parcel('reply', QUEUE, now)
    reply.job, reply.caller, reply.record = id, caller, record_text
    send(reply, args.takes_parcels and 'hand' or 'head')
  end
  call('DEL', key('callers', id))
end

local function clear_batch(id, expires)
  for _, parcel_id in ipairs(call('SMEMBERS', key('parcels', id))) do
    local parcel = load_parcel(parcel_id)
    if parcel then drop_parcel(parcel) end
  end
  call('DEL', key('chunks', id), key('parcels', id))
  call('PEXPIREAT', key('rows', id), expires)
end

local bucket_names = {} -- Jobs of one parcel mostly took the same time.

local function bucket_for(took)
  for _, bound in ipairs(BUCKETS) do
    if took <= bound then return 'within:' .. bound end
  end
  return 'slower'
end

local function count_ending(record)
  local took = math.max(now - record.submitted, 0)
  bucket_names[took] = bucket_names[took] or bucket_for(took)
  count(bucket_names[took], 1)
  count('jobs:' .. record.state, 1)
  count('ms_to_result', took)
end

-- Returns the ended record's text.
local function end_job(id, record, state)
  local has_callers = record.callers
  record.state, record.finished, record.expires = state, now, now + args.ttl
  record.job, record.parcel, record.callers = nil, nil, nil
  local text = cjson.encode(record)
  call('SET', key('job', id), text, 'PXAT', record.expires)
  if record.total then clear_batch(id, record.expires) end
  if has_callers then send_replies(id, text) end
  count_ending(record)
  announce(id)
  return text
end

local function end_corrupt_job(id, text)
  set_aside('the record of job ' .. id .. ' is corrupt', text)
  local record = new_record('')
  record.callers = true
  record.error = {code = 'corrupt_record', message = 'the record of this job could not be read'}
  clear_batch(id, now + args.ttl)
  return end_job(id, record, 'failed')
end

-- Returns the record if the job is open. A corrupt one is ended on the spot.
local function open_record(id)
  local record, text, is_newer = load_record(id)
  if record then return is_open(record) and record or nil end
  if text and not is_newer then end_corrupt_job(id, text) end
end

-- The open jobs of a parcel, as {id, record} pairs, leaving out the IDs in the set `except`.
local function open_jobs(parcel, except)
  local jobs = {}
  for _, id in ipairs(call('LRANGE', key('parcel-jobs', parcel.id), 0, -1)) do
    local record = not except[id] and open_record(id)
    if record and record.parcel == parcel.id then jobs[#jobs + 1] = {id, record} end
  end
  return jobs
end
