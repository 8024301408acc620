-- Counters, all in the hash `keys.totals`. A tenant's counter is named tenant:TENANT:COUNTER.
--
-- The backlog is counted in `waiting:QUEUE` (tasks in subqueues) and `boards:QUEUE` (boards that
-- are accepted and not yet judged). Changes are summed here, and written when the script exits.

local keys = require('keys')
local script = require('script')

local MAX_UNPACKED = 4000 -- Lua unpacks under 8,000 values. This is even, so that pairs stay whole.

local changes, stored_values, stored_names = {}, {}, nil
local totals = {changes = changes}

function totals.add(counter, amount)
  changes[counter] = (changes[counter] or 0) + amount
end

-- Runs a command on the hash, with as many of `arguments` from index `first` on as Lua can pass.
local function call_with_slice(command, arguments, first)
  local last = math.min(first + MAX_UNPACKED - 1, #arguments)
  return redis.call(command, keys.totals, unpack(arguments, first, last))
end

-- Reads those of the counters that have not been read yet, usually in one command.
function totals.prefetch(counters)
  local unread = {}
  for _, counter in ipairs(counters) do
    if not stored_values[counter] then unread[#unread + 1] = counter end
  end
  for first = 1, #unread, MAX_UNPACKED do
    local values = call_with_slice('HMGET', unread, first)
    for i = 1, #values do stored_values[unread[first + i - 1]] = tonumber(values[i] or 0) end
  end
end

-- Returns a counter's value, with this script's changes so far.
function totals.get(counter)
  if not stored_values[counter] then totals.prefetch({counter}) end
  return stored_values[counter] + (changes[counter] or 0)
end

-- Adds to a counter, and returns its new value.
function totals.increment(counter, amount)
  totals.add(counter, amount)
  return totals.get(counter)
end

-- Returns the names of all stored counters. It reads their values too, for later calls of `get`.
function totals.names()
  if not stored_names then
    stored_names = {}
    local fields = redis.call('HGETALL', keys.totals)
    for i = 1, #fields, 2 do
      table.insert(stored_names, fields[i])
      stored_values[fields[i]] = tonumber(fields[i + 1])
    end
  end
  return stored_names
end

function totals.of_tenant(tenant, counter)
  return 'tenant:' .. tenant .. ':' .. counter
end

-- Adds to the service's counter and to the tenant's.
function totals.add_for_tenant(tenant, counter, amount)
  totals.add(counter, amount)
  totals.add(totals.of_tenant(tenant, counter), amount)
end

-- Returns how many of the tenant's boards are accepted and not yet judged.
function totals.open_boards(tenant)
  return totals.get(totals.of_tenant(tenant, 'boards:' .. keys.CHECKS))
    + totals.get(totals.of_tenant(tenant, 'boards:' .. keys.BULK))
end

script.on_exit(function()
  local changed, fields = {}, {}
  for counter, amount in pairs(changes) do
    if amount ~= 0 then changed[#changed + 1] = counter end
  end
  totals.prefetch(changed)
  for i, counter in ipairs(changed) do
    fields[2 * i - 1], fields[2 * i] = counter, script.digits(totals.get(counter))
  end
  for first = 1, #fields, MAX_UNPACKED do call_with_slice('HSET', fields, first) end
end)

return totals
