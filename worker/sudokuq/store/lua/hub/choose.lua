-- Say whose turn it is for a worker of `args.pool`. Returns nil if no task waits.
-- Otherwise the partition to claim in, the tenant and the queue.

write_even_when_full()
hear_reports()
if args.message_from then owe_messages(args.message_from, 1) end
local tenant, queue = next_tenant(args.pool)
if not tenant then return nil end

local lines = key('lines', jobs_line(tenant, queue))
local partition = call('ZRANGE', lines, 0, 0)[1]
call('ZADD', lines, 'GT', now, partition)

-- Count the task as taken, so that the next worker is sent elsewhere if it was the last.
local share, counter = load_share(partition), of_tenant(tenant, 'waiting:' .. queue)
local waiting = share.counters[counter] or 1
recount(partition, counter, waiting, waiting - 1)
share.counters[counter] = waiting > 1 and waiting - 1 or nil
save_share(partition, share)

call('SET', key('turn', args.token), partition, 'PX', args.lease)
return {partition, tenant, queue}
