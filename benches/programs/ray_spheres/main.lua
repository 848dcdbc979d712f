---@alias Vec3 { x: number, y: number, z: number }

---@type fun(a: Vec3, b: Vec3): Vec3
local function plus(a, b) return { x = a.x + b.x, y = a.y + b.y, z = a.z + b.z } end
---@type fun(a: Vec3, b: Vec3): Vec3
local function minus(a, b) return { x = a.x - b.x, y = a.y - b.y, z = a.z - b.z } end
---@type fun(a: Vec3, k: number): Vec3
local function times(a, k) return { x = a.x * k, y = a.y * k, z = a.z * k } end
---@type fun(a: Vec3, b: Vec3): number
local function dot(a, b) return a.x * b.x + a.y * b.y + a.z * b.z end
---@type fun(a: Vec3): Vec3
local function unit(a) return times(a, 1 / math.sqrt(dot(a, a))) end

---@type fun(scene: table[], from: Vec3, toward: Vec3): table?
local function nearest(scene, from, toward)
  local best
  for _, sphere in ipairs(scene) do
    local offset = minus(sphere.centre, from)
    local along = dot(offset, toward)
    local inside = along * along - dot(offset, offset) + sphere.radius * sphere.radius
    if inside > 0 then
      local distance = along - math.sqrt(inside)
      if distance > 0.001 and (not best or distance < best.distance) then best = { distance = distance, sphere = sphere } end
    end
  end
  return best
end

---@type fun(scene: table[], from: Vec3, toward: Vec3, bounces: number): Vec3
local function light(scene, from, toward, bounces)
  local hit = nearest(scene, from, toward)
  if not hit or bounces == 0 then return toward end
  local point = plus(from, times(toward, hit.distance))
  local normal = unit(minus(point, hit.sphere.centre))
  local mirrored = minus(toward, times(normal, 2 * dot(toward, normal)))
  return plus(times(normal, 0.25), times(light(scene, point, mirrored, bounces - 1), 0.5))
end

local size, scene, sum = tonumber(arg[1]), {}, { x = 0, y = 0, z = 0 }
for i = 0, 11 do
  scene[i + 1] = { centre = { x = i % 4 * 2 - 3, y = math.floor(i / 4) * 2 - 2, z = 6 + i % 3 }, radius = 0.9 }
end
for row = 0, size - 1 do
  for column = 0, size - 1 do
    local toward = { x = column / size - 0.5, y = row / size - 0.5, z = 1 }
    sum = plus(sum, light(scene, { x = 0, y = 0, z = 0 }, unit(toward), 4))
  end
end
print(string.format("%.3f %.3f %.3f", sum.x, sum.y, sum.z))
