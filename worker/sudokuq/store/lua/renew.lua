-- A worker is getting on with its task, and keeps its lease for as long again.

write_even_when_full()
local task = leased_task(args.token)
if not task then return nil end
set_timer(task, args.lease)
call('PEXPIRE', key('lease', args.token), args.lease)
