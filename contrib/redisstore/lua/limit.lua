-- The token bucket of one key, and the pause of one account. ARGV[1] names the operation.
local bucket, pause = KEYS[1], KEYS[2]
local state = redis.call('HMGET', bucket, 'format', 'tokens', 'at')
if is_newer(state[1]) or is_newer(redis.call('GET', pause)) then return NEWER end

local operations = {}

-- Returns the microseconds until the slot, or minus those until the pause ends.
-- A rate of 0 stands for no limit.
function operations.reserve(rate, burst)
  local paused = redis.call('PTTL', pause)
  if paused > 0 then return -paused * 1000 end
  rate, burst = tonumber(rate), tonumber(burst)
  if rate == 0 then return 0 end

  local now, tokens = now_us(), burst
  if state[2] then
    local elapsed = math.max(now - state[3], 0) -- the clock may have been set back
    tokens = math.min(burst, state[2] + elapsed * rate / 1e6)
  end
  tokens = tokens - 1

  local function time_until(level)
    local CENTURY = 3.2e15 -- a tiny rate must not overflow a duration
    return math.min(math.max(level - tokens, 0) * 1e6 / rate, CENTURY)
  end
  redis.call('HSET', bucket, 'format', FORMAT, 'tokens', string.format('%.17g', tokens), 'at', string.format('%d', now))
  -- A full bucket is the same as none.
  redis.call('PEXPIRE', bucket, string.format('%d', time_until(burst) / 1000 + 1000))
  return math.ceil(time_until(0))
end

function operations.pause(length)
  if redis.call('PTTL', pause) < tonumber(length) then
    redis.call('SET', pause, FORMAT, 'PX', length)
  end
  return 0
end

return operations[ARGV[1]](unpack(ARGV, 2))
