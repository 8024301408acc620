-- Job records. `store_ending` is the only way into an ended state, and nothing leads out of one.

-- Upper bounds of the time-to-result histogram. store/overview.py reads them back by name.
local BUCKETS = {5, 25, 100, 500, 2500, 10000, 60000, 600000}
local STATES = {queued = true, running = true, done = true, failed = true, cancelled = true}
local RECORDS, NEWS = key('job', ''), key('news', '')
local NOTIFY = '"notify":true' -- In a user's text the quotes would be escaped.

local function is_sound_record(record)
  return STATES[record.state or ''] and are_numbers(record, {'submitted', 'attempts'})
    and (not record.total or (are_numbers(record, {'total', 'done'}) and type(record.counts) == 'table'))
end

-- Returns the record or nil, why it is nil, and what is stored.
local function load_record(name)
  local text = get(RECORDS .. name)
  local record, why = decode(text, is_sound_record)
  return record, why, text
end

local function save_record(name, record)
  call('SET', RECORDS .. name, cjson.encode(record))
end

local function is_open(record)
  return record.state == 'queued' or record.state == 'running'
end

local news = {} -- The channels that a partition has yet to tell.

-- Waiting clients also look again by themselves, so an ACL that forbids the channel loses nothing.
local function announce(name)
  if IS_PARTITION then news[#news + 1] = NEWS .. name else redis.pcall('PUBLISH', NEWS .. name, '') end
end

-- A reply is a task like any other, so it too is delivered at least once.
local function send_replies(name, record_text)
  for _, caller in ipairs(call('LRANGE', key('callers', name), 0, -1)) do
    local reply = new_task(jobs_line(DEFAULT_TENANT, CHECKS))
    reply.kind, reply.job, reply.caller, reply.record = 'reply', name, caller, record_text
    save_task(reply)
    enqueue(reply, 'head')
  end
  call('DEL', key('callers', name))
end

local expires = args.ttl and digits(now + args.ttl)

local function count_endings(tenant, state, submitted, jobs)
  local took, bucket = math.max(now - submitted, 0), 'slower'
  for i = #BUCKETS, 1, -1 do
    if took <= BUCKETS[i] then bucket = 'within:' .. BUCKETS[i] end
  end
  count(bucket, jobs)
  count('ms_to_result', took * jobs)
  count_for(tenant, 'jobs:' .. state, jobs)
  kept_until[tenant] = now + args.ttl
end

local function store_ending(name, text, has_callers, notify)
  call('SET', RECORDS .. name, text, 'PXAT', expires)
  if has_callers then send_replies(name, text) end
  if notify then owe_webhook(name) end
  announce(name)
end

local function clear_boards(name)
  call('UNLINK', key('chunks', name))
  call('PEXPIREAT', key('rows', name), expires)
end

-- Returns the ended record's text.
local function end_job(name, record, state)
  local has_callers = record.callers
  record.state, record.finished, record.expires = state, now, tonumber(expires)
  record.job, record.task, record.callers = nil, nil, nil
  local text = cjson.encode(record)
  store_ending(name, text, has_callers, record.notify)
  count_endings(tenant_of(name), state, record.submitted, 1)
  if state == 'failed' then log_failure('a job failed: ' .. record.error.message, tenant_of(name), {name}) end
  if record.total then
    clear_boards(name)
    clear_line(batch_line(name, record.submitted))
  elseif state == 'failed' then
    list_as_failed(name, record.submitted)
  end
  return text
end

-- Ends a job that has no record to go on from.
local function end_unrecorded_job(name, state, fields)
  fields.v, fields.submitted, fields.attempts, fields.callers = VERSION, now, 0, true
  clear_boards(name)
  list_for_good(name, FIRST_POSITION)
  return end_job(name, fields, state)
end

local function end_corrupt_job(name, text)
  set_aside('the record of job ' .. name .. ' is corrupt', text)
  local error = {code = 'corrupt_record', message = 'the record of this job could not be read'}
  local notify = string.find(text, NOTIFY, 1, true) and true
  return end_unrecorded_job(name, 'failed', {digest = '', error = error, notify = notify})
end

-- Returns the record if the job is open, or else nil and why. A corrupt one is ended on the spot.
local function open_record(name)
  local record, why, text = load_record(name)
  if why == 'corrupt' then end_corrupt_job(name, text) end
  if record and not is_open(record) then return nil, 'ended' end
  return record, why
end

-- The same for the batch of a task. With its batch gone, the task's whole line is dropped.
local function open_batch(task)
  local record, why = open_record(task.batch)
  if record and record.submitted == task.submitted then return record end
  if why == 'missing' then clear_boards(task.batch) end
  if why ~= 'newer' then clear_line(task.line) end
  return nil, why
end
