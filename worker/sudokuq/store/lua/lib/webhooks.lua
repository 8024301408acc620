-- Webhooks that are owed. One is noted in the same step that ends its job, so none can be missed.
--
--   webhooks:TENANT  zset  the names of its ended jobs, scored by when each is next to be sent
--   webhooks         hash  the tenants that have some -> why the latest try failed, or nothing

local function owe_webhook(name)
  call('ZADD', key('webhooks', tenant_of(name)), now, name)
  call('HSETNX', key('webhooks'), tenant_of(name), '')
end

-- `outcome`, if there is one, is counted.
local function drop_webhook(name, outcome)
  local tenant = tenant_of(name)
  if call('ZREM', key('webhooks', tenant), name) == 0 then return end
  if outcome then count(of_tenant(tenant, 'webhooks:' .. outcome), 1) end
  if call('EXISTS', key('webhooks', tenant)) == 0 then call('HDEL', key('webhooks'), tenant) end
end

-- Senders do this too, but a tenant may have none. Returns whether there may be more.
local function drop_expired_webhooks(most)
  for _, tenant in ipairs(call('HKEYS', key('webhooks'))) do
    local first = call('ZRANGE', key('webhooks', tenant), 0, 0)[1]
    while first and call('EXISTS', key('job', first)) == 0 do
      if most == 0 then return true end
      drop_webhook(first, 'expired')
      first, most = call('ZRANGE', key('webhooks', tenant), 0, 0)[1], most - 1
    end
  end
  return false
end
