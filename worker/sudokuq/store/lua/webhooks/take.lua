-- Lease up to `args.most` of a tenant's webhooks that are due. Returns when the lease ends, and
-- their jobs' names. Each is due again at that time, unless its sender has settled it by then.

write_even_when_full()
local owed, lease_ends = key('webhooks', args.tenant), now + args.lease
local names = call('ZRANGEBYSCORE', owed, '-inf', now, 'LIMIT', 0, args.most)
for _, name in ipairs(names) do call('ZADD', owed, lease_ends, name) end
return {lease_ends, names}
