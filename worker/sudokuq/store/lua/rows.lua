-- Returns a job's record and, as of the same instant, the first chunks of results that reach
-- `offset`: about a megabyte of them at most. Then up to when replicas have confirmed all.

local MOST_CHUNKS, MOST_BYTES = 16, 2 ^ 20

local text = redis.pcall('GET', key('job', args.name))
if type(text) ~= 'string' then return {false, {}, false} end
local rows, chunks, bytes, after = key('rows', args.name), {}, 0, args.offset
while #chunks < MOST_CHUNKS and bytes < MOST_BYTES do
  local found = call('ZRANGEBYSCORE', rows, '(' .. after, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)
  if not found[1] then break end
  chunks[#chunks + 1], bytes, after = found[1], bytes + #found[1], found[2]
end
return {text, chunks, call('GET', key('confirmed', args.replicas))}
