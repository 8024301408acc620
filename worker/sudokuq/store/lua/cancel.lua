-- Cancel a job unless it has ended. Returns its record, or nil if there is none.

write_even_when_full()
local record, why, text = load_record(args.name)
if why == 'corrupt' then return end_corrupt_job(args.name, text) end
if not (record and is_open(record)) then return text end

if type(record.task) == 'string' then
  local task, jobs = bare_task(record.task), key('task-jobs', record.task)
  count_boards(task, -call('LREM', jobs, 1, args.name))
  if call('EXISTS', jobs) == 0 then withdraw(task) end
end
return end_job(args.name, record, 'cancelled')
