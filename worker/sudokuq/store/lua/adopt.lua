-- Accept one job that a stock Celery app has sent, and note that its caller awaits a reply.
--
-- Arguments
--   Those of accept.lua, and:
--   caller   the caller's Celery request, as JSON
--   ttl      how many milliseconds an ended job is kept
--   outcome  for a job that must not run, the `state` in which it ends, and any `error`
-- Reply
--   The same as that of accept.lua.

local admission = require('admission')
local keys = require('keys')
local outcomes = require('outcomes')
local records = require('records')
local script = require('script')
local totals = require('totals')

local args = script.args
local name = args.names[1]

-- After a fault the same message is adopted again, which must not lead to a second reply.
local function add_caller()
  local callers = keys.callers .. name
  if not redis.call('LPOS', callers, args.caller) then redis.call('RPUSH', callers, args.caller) end
end

local function record_as_ended()
  -- ARGV[2] is the end of the job's record. `digest` is a hash of the job.
  local sent = cjson.decode('{' .. ARGV[2])
  add_caller()
  totals.add_for_tenant(args.tenant, 'submitted', 1)
  outcomes.end_job_without_record(name, args.outcome.state, {
    digest = sent.digest, ref = sent.ref, notify = sent.notify, error = args.outcome.error,
  })
  return 'new'
end

local function admit()
  local reply = admission.admit()[1]
  -- A reply that starts with a brace is the record of the same job, accepted earlier.
  local is_recorded = reply == 'new' or string.sub(reply, 1, 1) == '{'
  if not is_recorded then return reply end

  add_caller()
  local record, _, text = records.load(name)
  if records.is_open(record) then
    record.callers = true
    records.save(name, record)
  else
    outcomes.queue_replies(name, text)
  end
  return reply
end

return script.run(function()
  script.allow_writes_when_full()
  if args.outcome and redis.call('EXISTS', keys.record .. name) == 0 then
    return {script.now, {record_as_ended()}}
  end
  return {script.now, {admit()}}
end)
