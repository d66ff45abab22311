// Numbers and times, in words.

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const currency = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const calendar = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** @param {number} count */
export const rounded = (count) => compact.format(count);

/** @param {number} usd */
export const dollars = (usd) => (usd > 0 && usd < 0.005 ? '<$0.01' : currency.format(usd));

/** @param {number} count @param {string} unit */
export const counted = (count, unit) => `${rounded(count)} ${unit}${count === 1 ? '' : 's'}`;

/** @param {string | number} time */
export const dateAndTime = (time) => moment.format(new Date(time));

/** Names a date such as 2026-03-01, whatever the browser's time zone. @param {string} date */
export const dayName = (date) => calendar.format(new Date(date));

/** @param {number} ms */
export function duration(ms) {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** @param {string} time */
export const since = (time) => duration(Date.now() - Date.parse(time));

/** Says how far off a time is, such as "5 min ago" or "in 2 h". @param {string} time */
export function relative(time) {
  const ahead = Date.parse(time) - Date.now();
  const minutes = Math.round(Math.abs(ahead) / 60_000);
  if (minutes < 1) return ahead > 5000 ? 'in under a minute' : 'just now';
  const hours = Math.round(minutes / 60);
  const span = minutes < 60 ? `${minutes} min` : hours < 24 ? `${hours} h` : counted(Math.round(hours / 24), 'day');
  return ahead > 0 ? `in ${span}` : `${span} ago`;
}
