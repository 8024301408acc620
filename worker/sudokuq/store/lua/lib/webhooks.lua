-- Pending webhooks. One is added by the same script that ends its job, so none can be missed.

local keys = require('keys')
local script = require('script')
local totals = require('totals')

local webhooks = {
  MAX_BACKOFF_MS = 300000,
  -- hash, each tenant with pending webhooks -> why its latest delivery failed, or an empty string
  tenants = keys.prefix .. 'webhooks',
}

function webhooks.add(name)
  local tenant = keys.tenant_of(name)
  redis.call('ZADD', keys.webhooks .. tenant, script.now, name)
  redis.call('HSETNX', webhooks.tenants, tenant, '')
end

-- Removes a job's pending webhook. If `outcome` is given, it is counted: 'delivered' or 'expired'.
function webhooks.remove(name, outcome)
  local tenant = keys.tenant_of(name)
  local pending = keys.webhooks .. tenant
  if redis.call('ZREM', pending, name) == 0 then return end
  if outcome then totals.add(totals.of_tenant(tenant, 'webhooks:' .. outcome), 1) end
  if redis.call('EXISTS', pending) == 0 then redis.call('HDEL', webhooks.tenants, tenant) end
end

return webhooks
