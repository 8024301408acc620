-- How Redis's `maxmemory` is shared out.
--
-- Each kind of write may fill Redis up to its own share of `maxmemory`. The memory between one
-- share and the next is therefore reserved for the kinds with a higher share.
--
-- Beyond its share, a write is allowed only for a tenant that holds little: no more than would
-- still be free afterwards. So however many tenants take all that they can, each leaves some room.
--
-- Where INFO is not allowed in scripts, they get its fields as the argument `memory`.

local script = require('script')

local memory = {
  -- The shares, lowest first.
  NEW_BULK_JOBS = 0.65,
  BATCH_ROWS = 0.83,
  NEW_CHECKS = 0.85,
  SINGLE_RESULTS = 0.88,
}
local CEILING = 0.96 -- The rest is for connections' buffers, and for Redis's own needs.

local limit, used, has_collected_garbage
local reserved = 0 -- The bytes that this script has been granted so far.

function memory.argument_bytes()
  local bytes = 0
  for i = 1, #ARGV do bytes = bytes + #ARGV[i] end
  return bytes
end

-- Returns a number from the reply to INFO or from the argument `memory`, or 0 if it has none.
local function info_field(info, field)
  if type(info) == 'table' then return tonumber(info[field]) or 0 end
  local start = string.find(info, '\n' .. field .. ':', 1, true)
  return start and tonumber(string.match(info, '%d+', start)) or 0
end

local function measure()
  local info = script.args.memory or redis.pcall('INFO', 'memory')
  limit, used = info_field(info, 'maxmemory'), 0
  if limit == 0 then
    limit = math.huge
  else
    -- The script's arguments are freed as soon as it exits, so they do not count.
    local arguments = script.args.memory and 0 or memory.argument_bytes()
    local uncounted = info_field(info, 'mem_not_counted_for_evict') + arguments
    used = info_field(info, 'used_memory') - uncounted
  end
end

-- Returns the number of bytes in a share of `maxmemory`, which is infinite if that is not set.
function memory.bytes_in(share)
  if not limit then measure() end
  return limit * share
end

-- Returns whether Redis would stay within `share` of its memory with `bytes` more, or else within
-- the ceiling with `spare` more. `spare` must be free for a tenant to count as holding little.
function memory.fits(bytes, share, spare)
  if not limit then measure() end
  local taken = used + reserved
  if taken + bytes <= limit * share then return true end
  if spare and taken + spare <= limit * CEILING then return true end
  if has_collected_garbage then return false end

  -- Some servers count Lua's garbage as used, and it holds the arguments of earlier scripts.
  collectgarbage()
  has_collected_garbage = true
  measure()
  return memory.fits(bytes, share, spare)
end

-- Counts `bytes` as used for the rest of this script.
function memory.reserve(bytes)
  reserved = reserved + bytes
end

-- The next two functions return `spare` for a tenant that holds `held` and wants `bytes` more.
-- For new jobs, all but what has `ended` counts twice, which leaves room for the results to come.

function memory.spare_for_results(held, bytes)
  return bytes + (held + bytes)
end

function memory.spare_for_jobs(held, ended, bytes)
  return bytes + 2 * (held + bytes) - ended
end

return memory
