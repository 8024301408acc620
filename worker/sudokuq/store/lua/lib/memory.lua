-- How Redis's `maxmemory` is shared out. Each kind of write may take Redis up to its own share.
-- What lies between them is reserved: for single checks, then for results, then for Redis itself.

local ADMITTED = {[BULK] = 0.75, [CHECKS] = 0.8}
local ANY_RESULTS, LAST_RESULTS = 0.8, 0.95

local most_memory, used_memory

local function measure_memory()
  local info = redis.pcall('INFO', 'memory')
  local function figure(field)
    local at = type(info) == 'string' and string.find(info, '\n' .. field .. ':', 1, true)
    return at and tonumber(string.match(info, '%d+', at)) or 0
  end
  local most = figure('maxmemory')
  if most == 0 then return math.huge, 0 end
  local used = figure('used_memory') - figure('mem_not_counted_for_evict')
  for i = 1, #ARGV do used = used - #ARGV[i] end -- These are freed when the script ends.
  return most, used
end

local function memory_left(share)
  if not most_memory then most_memory, used_memory = measure_memory() end
  return most_memory * share - used_memory
end

-- Takes `bytes`, if that keeps Redis within `share`.
local function take_memory(bytes, share)
  if bytes > memory_left(share) then return false end
  used_memory = used_memory + bytes
  return true
end

-- Whether a task's results may be stored, if they are `growth` bytes larger than its input.
--
-- Results expire, and so make room again, but a batch's rows do so only once it has ended. If all
-- batches could use the last of the memory they might all stall half done, so only one may.
local function take_room_for_results(task, growth)
  if growth <= 0 or take_memory(growth, ANY_RESULTS) then return true end
  if task.batch and growth <= memory_left(LAST_RESULTS) then
    local favoured = call('GET', key('favoured')) or task.line
    if favoured ~= task.line and call('EXISTS', key('tasks', favoured)) == 1 then return false end
    call('SET', key('favoured'), task.line)
  end
  return take_memory(growth, LAST_RESULTS)
end

-- Such results might not fit even when all others have expired.
local function outgrows_reserve(growth)
  return growth > most_memory * (LAST_RESULTS - ANY_RESULTS) / 2
end
