-- Accept the job of a stock Celery app, and note that its caller is owed a reply. With
-- `args.ending`, a job that is not recorded yet is recorded as ended. Returns the same as `accept`.

write_even_when_full()
local name = args.names[1]
local is_unrecorded = args.ending and call('EXISTS', key('job', name)) == 0
local answer = is_unrecorded and 'new' or admit()[1]
if answer ~= 'new' and string.sub(answer, 1, 1) ~= '{' then return {now, {answer}} end

call('RPUSH', key('callers', name), args.caller)
local record, _, text = load_record(name)
if is_unrecorded then
  local sent = cjson.decode('{' .. ARGV[2])
  count_for(args.tenant, 'submitted', 1)
  local fields = {digest = sent.digest, ref = sent.ref, notify = sent.notify, error = args.ending.error}
  end_unrecorded_job(name, args.ending.state, fields)
elseif is_open(record) then
  record.callers = true
  save_record(name, record)
else
  send_replies(name, text)
end
return {now, {answer}}
