-- A worker will not finish its task, and says so, which saves waiting for the lease to end.
-- Returns the task's ID, or nil if the token holds none.

write_even_when_full()
local task = leased_task(args.token)
if not task then return nil end
if args.reason then charge(task, args.lease) end -- An outage is not the tenant's doing.
retry(task, args.reason, false)
return task.id
