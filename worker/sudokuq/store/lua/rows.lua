-- Returns a job's record and, as of the same instant, the first packed rows that reach `offset`.

local text = redis.pcall('GET', key('job', args.id))
if type(text) ~= 'string' then return nil end
local after = '(' .. args.offset
return {text, call('ZRANGEBYSCORE', key('rows', args.id), after, '+inf', 'LIMIT', 0, args.parts)}
