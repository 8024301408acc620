-- Ending jobs. `outcomes.store` is the only way into an ended state, and nothing leads out of one.
-- A script that may end a job needs the argument `ttl`: how many milliseconds it is then kept.

local holdings = require('holdings')
local keys = require('keys')
local listing = require('listing')
local notifications = require('notifications')
local script = require('script')
local stored = require('stored')
local tasks = require('tasks')
local totals = require('totals')

local outcomes = {
  -- The upper bounds of the histogram of the time from acceptance to result, in milliseconds.
  BUCKETS = {5, 25, 100, 500, 2500, 10000, 60000, 600000},
  -- When a job that ends now will expire.
  expires = script.args.ttl and script.digits(script.now + script.args.ttl),
}

-- Queues a reply to each Celery caller of an ended job. A reply is a task like any other, so it too
-- is delivered at least once.
function outcomes.queue_replies(name, record_text)
  for _, caller in ipairs(redis.call('LRANGE', keys.callers .. name, 0, -1)) do
    local reply = tasks.new(tasks.jobs_subqueue(keys.DEFAULT_TENANT, keys.CHECKS))
    reply.kind, reply.job, reply.caller, reply.record = 'reply', name, caller, record_text
    tasks.save(reply)
    require('subqueues').push(reply, 'head')
  end
  redis.call('DEL', keys.callers .. name)
end

-- Stores the text of an ended record, and lets everyone know who is waiting for it.
function outcomes.store(name, text, has_callers, wants_webhook)
  redis.call('SET', keys.record .. name, text, 'PXAT', outcomes.expires)
  if has_callers then outcomes.queue_replies(name, text) end
  if wants_webhook then require('webhooks').add(name) end
  notifications.send(name)
end

-- Counts a number of jobs that were accepted at the same time and have just ended in `state`.
function outcomes.count(tenant, state, submitted, jobs)
  local duration, bucket = math.max(script.now - submitted, 0), 'slower'
  for _, bound in ipairs(outcomes.BUCKETS) do
    if duration <= bound then
      bucket = 'within:' .. bound
      break
    end
  end
  totals.add(bucket, jobs)
  totals.add('ms_to_result', duration * jobs)
  totals.add_for_tenant(tenant, 'jobs:' .. state, jobs)
  listing.keep_until(tenant, script.now + script.args.ttl)
end

-- Deletes a batch's boards, and has its rows expire along with its record.
function outcomes.clean_up_batch(name)
  redis.call('UNLINK', keys.chunks .. name)
  redis.call('PEXPIREAT', keys.rows .. name, outcomes.expires)
end

-- Ends the job whose decoded record is given, and returns the text of its ended record.
function outcomes.end_job(name, record, state)
  local tenant, has_callers = keys.tenant_of(name), record.callers
  holdings.add_open(tenant, -holdings.open_size(record))
  record.state, record.finished, record.expires = state, script.now, tonumber(outcomes.expires)
  record.job, record.task, record.callers, record.board_bytes = nil, nil, nil, nil
  local text = cjson.encode(record)
  outcomes.store(name, text, has_callers, record.notify)
  outcomes.count(tenant, state, record.submitted, 1)
  holdings.add_ended(tenant, holdings.ended_size(record, text))
  if state == 'failed' then
    script.warn('a job failed: ' .. record.error.message, tenant, {name})
  end
  if record.total then -- Only a batch has a total.
    outcomes.clean_up_batch(name)
    local subqueue = tasks.batch_subqueue(name, record.submitted, record.priority)
    require('subqueues').delete_batch(subqueue)
  elseif state == 'failed' then
    listing.add_failed(name, record.submitted)
  end
  return text
end

-- Ends a job that has no usable record, with a new record made from `fields`.
function outcomes.end_job_without_record(name, state, fields)
  fields.v, fields.submitted, fields.attempts, fields.callers = stored.VERSION, script.now, 0, true
  outcomes.clean_up_batch(name)
  listing.add(name, script.now_in_microseconds)
  return outcomes.end_job(name, fields, state)
end

return outcomes
