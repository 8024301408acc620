-- Waking the clients that wait for a job, through an empty message on the job's channel.
--
-- Errors are ignored. Waiting clients also poll, so an ACL that forbids the channel loses nothing.

local keys = require('keys')
local script = require('script')

local notifications = {}
local channels = {} -- On a Cluster, those to publish to when the script exits.

function notifications.send(name)
  if keys.is_cluster_partition then
    table.insert(channels, keys.notifications .. name)
  else
    redis.pcall('PUBLISH', keys.notifications .. name, '')
  end
end

-- On a Cluster each message is also sent to every replica, so channels without a subscriber are
-- skipped.
script.on_exit(function()
  if #channels == 0 then return end
  local subscribers = redis.pcall('PUBSUB', 'SHARDNUMSUB', unpack(channels))
  for i = 1, #subscribers, 2 do
    if subscribers[i + 1] > 0 then redis.pcall('SPUBLISH', subscribers[i], '') end
  end
end)

return notifications
