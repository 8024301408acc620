-- What every script needs: its arguments, the time, and `run`, which builds its reply.
--
-- ARGV[1] is a JSON object, which is `script.args`. Bulky values follow it in ARGV. Times are
-- milliseconds on Redis's clock, so no other machine's clock matters.
--
-- The scripts that workers run all get these arguments, beside those that their headers list:
--   ttl              how long an ended job is kept
--   lease            how long a worker may hold a task without renewing its lease
--   max_attempts     how often one job or board may fail before it is given up
--   memory_patience  how long a batch may wait for memory, on top of `ttl`

local keys = require('keys')

local time = redis.call('TIME')
local microseconds = tonumber(time[1]) * 1000000 + tonumber(time[2])

local script = {
  args = cjson.decode(ARGV[1]),
  now = math.floor(microseconds / 1000),
  now_in_microseconds = microseconds,
  report = false, -- On a Cluster, reports.lua sets this to the partition's backlog.
}

local exit_hooks, warnings = {}, {}

-- Runs `main`, and then the exit hooks, the latest first. Returns three things: what `main`
-- returned, the report for a Cluster's coordinator, and the warnings that the caller is to log.
function script.run(main)
  local reply = main()
  for i = #exit_hooks, 1, -1 do exit_hooks[i]() end
  return {reply or false, script.report, warnings}
end

-- Has `hook` called after `main`. A module's hook runs before those of the modules that it loads.
function script.on_exit(hook)
  table.insert(exit_hooks, hook)
end

-- Asks the caller to log a warning about the jobs with these names.
function script.warn(message, tenant, names)
  table.insert(warnings, {message, tenant, names})
end

-- Lets the rest of the script write even if Redis is out of memory, so that the queue can always
-- drain. A full Redis refuses a script only at its first write, and it never refuses DEL.
function script.allow_writes_when_full()
  redis.call('DEL', keys.nothing)
end

-- Formats a number in digits. Lua would write a large one with an exponent.
function script.digits(number)
  return string.format('%d', number)
end

return script
