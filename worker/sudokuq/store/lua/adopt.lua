-- Record a job that a stock Celery app sent, together with the reply that its caller is owed.
-- The message is already off the queue, so a job that cannot be accepted is recorded as ended.
-- Returns the parcels in hand, or nil if the ID belongs to another job.

write_even_when_full()
count('adopted', 1)
local entry, ending = args.entry, args.ending
local record, text = load_record(entry.id)
if text and not (record and record.digest == entry.digest) then return nil end

if not record and not ending then
  -- A rule check has had its wait in the queue, so the worker that holds it runs it at once.
  local where = entry.queue == QUEUE and 'hand' or 'tail'
  local refusal = args.refusals[admit(entry, where)]
  close_parcels(where)
  if refusal then ending = {state = 'failed', error = refusal} else record = load_record(entry.id) end
end

call('RPUSH', key('callers', entry.id), args.caller)
if not record then
  record = new_record(entry.digest, entry.ref)
  record.error, record.callers = ending.error, true
  count('submitted', 1)
  end_job(entry.id, record, ending.state)
elseif is_open(record) then
  record.callers = true
  save_record(entry.id, record)
else
  send_replies(entry.id, text)
end
return in_hand
