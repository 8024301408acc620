-- A worker will not finish its task, and says so, which saves waiting for the lease to end.
-- Returns the task's ID, or nil if the token holds none.

write_even_when_full()
local task = leased_task(args.token)
if task then retry(task, args.reason, false) end
return task and task.id
