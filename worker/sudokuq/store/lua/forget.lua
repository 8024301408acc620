-- Free all that an ended job holds. An open one is a new job under the same ID, and is left alone.

write_even_when_full()
local name = args.name
local record = load_record(name)
if not record or is_open(record) then return end

call('UNLINK', key('job', name), key('rows', name))
call('ZREM', key('listed', tenant_of(name)), name)
take_from_recent(name, record.submitted)
drop_webhook(name)
