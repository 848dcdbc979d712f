local sqrt = math.sqrt

---@type fun(x: number, y: number, z: number, vx: number, vy: number, vz: number, mass: number): table
local function body(x, y, z, vx, vy, vz, mass)
  return { x = x, y = y, z = z, vx = vx, vy = vy, vz = vz, mass = mass }
end

---@type fun(bodies: table[], dt: number)
local function advance(bodies, dt)
  local n = #bodies
  for i = 1, n do
    local a = bodies[i]
    for j = i + 1, n do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      local squared = dx * dx + dy * dy + dz * dz
      local magnitude = dt / (squared * sqrt(squared))
      local pull_a, pull_b = a.mass * magnitude, b.mass * magnitude
      a.vx, a.vy, a.vz = a.vx - dx * pull_b, a.vy - dy * pull_b, a.vz - dz * pull_b
      b.vx, b.vy, b.vz = b.vx + dx * pull_a, b.vy + dy * pull_a, b.vz + dz * pull_a
    end
  end
  for i = 1, n do
    local a = bodies[i]
    a.x, a.y, a.z = a.x + dt * a.vx, a.y + dt * a.vy, a.z + dt * a.vz
  end
end

---@type fun(bodies: table[]): number
local function energy(bodies)
  local total = 0.0
  for i, a in ipairs(bodies) do
    total = total + 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz)
    for j = i + 1, #bodies do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      total = total - a.mass * b.mass / sqrt(dx * dx + dy * dy + dz * dz)
    end
  end
  return total
end

local bodies = {
  body(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 40.0),
  body(5.0, 0.0, 0.1, 0.0, 2.8, 0.02, 0.03),
  body(0.0, 10.0, -0.3, -2.0, 0.0, 0.01, 0.01),
  body(-19.0, 0.0, 0.2, 0.0, -1.45, -0.01, 0.002),
  body(0.0, -30.0, 0.5, 1.15, 0.0, 0.03, 0.003),
}
print(string.format("energy before: %.9f", energy(bodies)))
for _ = 1, tonumber(arg[1]) do advance(bodies, 0.01) end
print(string.format("energy after: %.9f", energy(bodies)))
print(string.format("first planet: %.6f %.6f %.6f", bodies[2].x, bodies[2].y, bodies[2].z))
