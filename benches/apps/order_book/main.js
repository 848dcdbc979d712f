/** @typedef {{id: number, trader: number, quantity: number}} Order */
/** @typedef {{orders: Order[], volume: number}} Level */

const PRICES = 200, TRADERS = 500;
/** @type {Level[]} */
const levels = Array.from({ length: PRICES }, () => ({ orders: [], volume: 0 }));
const accounts = Array.from({ length: TRADERS }, () => ({ cash: 0, shares: 0, trades: 0 }));
let bestBid = 80, bestAsk = 120, state = 7;

/** @type {(limit: number) => number} */
const below = (limit) => (state = ((state * 48271) % 2147483647) | 0) % limit;

/** @type {(buyer: number, seller: number, price: number, quantity: number) => void} */
function settle(buyer, seller, price, quantity) {
  accounts[buyer].cash -= price * quantity;
  accounts[buyer].shares += quantity;
  accounts[buyer].trades++;
  accounts[seller].cash += price * quantity;
  accounts[seller].shares -= quantity;
  accounts[seller].trades++;
}

/** @type {(buys: boolean, price: number, order: Order) => void} */
function fill(buys, price, order) {
  const level = levels[price];
  while (order.quantity > 0 && level.orders.length > 0) {
    const resting = level.orders[0], quantity = Math.min(order.quantity, resting.quantity);
    order.quantity -= quantity;
    level.volume -= quantity;
    if ((resting.quantity -= quantity) === 0) level.orders.shift();
    if (buys) settle(order.trader, resting.trader, price, quantity);
    else settle(resting.trader, order.trader, price, quantity);
  }
}

/** @type {(buys: boolean, price: number, order: Order) => void} */
function place(buys, price, order) {
  while (buys && order.quantity > 0 && bestAsk <= price) {
    fill(buys, bestAsk, order);
    if (order.quantity > 0) bestAsk++;
  }
  while (!buys && order.quantity > 0 && bestBid >= price) {
    fill(buys, bestBid, order);
    if (order.quantity > 0) bestBid--;
  }
  if (order.quantity === 0) return;
  levels[price].orders.push(order);
  levels[price].volume += order.quantity;
  if (buys) bestBid = Math.max(bestBid, price);
  else bestAsk = Math.min(bestAsk, price);
}

/** @type {(level: Level, desk: number) => void} */
function cancel(level, desk) {
  level.orders = level.orders.filter((order) => order.trader % 8 !== desk);
  level.volume = level.orders.reduce((sum, order) => sum + order.quantity, 0);
}

for (let id = 0, requests = Number(process.argv[2]); id < requests; id++) {
  const trader = below(TRADERS), price = 90 + below(20);
  if (below(4) === 0) {
    cancel(levels[price + (price < 100 ? -2 : 2)], trader % 8);
    continue;
  }
  const order = { id, trader, quantity: 1 + below(100) };
  if (below(2) === 0) place(true, price - 2, order);
  else place(false, price + 2, order);
}
const resting = levels.reduce((sum, level) => sum + level.volume, 0);
const trades = accounts.reduce((sum, account) => sum + account.trades, 0) / 2;
const richest = Math.max(...accounts.map((account) => account.cash + 100 * account.shares));
console.log(`${trades} trades, ${resting} shares resting, best result ${richest}`);
