-- Note how a leased webhook fared: 'delivered', 'expired', or 'failed' with its `cause`.
--
-- After a failure it rests for half its age, so tries grow further apart with nothing to count.

local SHORTEST_REST, LONGEST_REST = 1000, 300000

write_even_when_full()
local name, tenant = args.name, tenant_of(args.name)
local owed = key('webhooks', tenant)
if tonumber(call('ZSCORE', owed, name)) ~= args.lease_ends then return end

if args.outcome ~= 'expired' then call('HSET', key('webhooks'), tenant, args.cause) end
if args.outcome ~= 'failed' then return drop_webhook(name, args.outcome) end
local rest = math.min(math.max(math.floor((now - args.finished) / 2), SHORTEST_REST), LONGEST_REST)
call('ZADD', owed, now + rest, name)
count(of_tenant(tenant, 'webhooks:failed'), 1)
