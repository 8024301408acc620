-- How Redis's `maxmemory` is shared out.
--
-- Each kind of write may fill Redis up to its own share of `maxmemory`. The memory between one
-- share and the next is therefore reserved for the kinds with a higher share.
--
-- Where INFO is not allowed in scripts, they get its fields as the argument `memory`.

local script = require('script')

local memory = {
  -- The shares, lowest first.
  NEW_BULK_JOBS = 0.70,
  BATCH_ROWS = 0.88,
  NEW_CHECKS = 0.91,
  SINGLE_RESULTS = 0.95,

  RECORD_BYTES = 300, -- About what Redis needs for a job, beside the text of its record.
}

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

-- Returns whether Redis would stay within `share` of its memory, with `bytes` more.
function memory.fits(bytes, share)
  if not limit then measure() end
  if used + reserved + bytes <= limit * share then return true end
  if has_collected_garbage then return false end

  -- Some servers count Lua's garbage as used, and it holds the arguments of earlier scripts.
  collectgarbage()
  has_collected_garbage = true
  measure()
  return memory.fits(bytes, share)
end

-- Reserves `bytes` for the rest of this script and returns true, if they fit.
function memory.reserve(bytes, share)
  if not memory.fits(bytes, share) then return false end
  reserved = reserved + bytes
  return true
end

return memory
