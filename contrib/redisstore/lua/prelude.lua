-- Every script begins with this. The client may send a script twice after a
-- broken connection, so that must be harmless.

local function is_newer(stored)
  return (tonumber(stored) or 0) > FORMAT
end

local NEWER = redis.error_reply('NEWERFORMAT written by a newer version of tripkit')

local function now_us()
  local time = redis.call('TIME')
  return time[1] * 1000000 + time[2]
end

local function now_ms()
  return math.floor(now_us() / 1000)
end
