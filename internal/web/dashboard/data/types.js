// The API's shapes, as far as the dashboard uses them. internal/web/api has the originals.

/** @import { Node } from '../parts/tokens.js' */

/** @typedef {{ runs: number, tokens: number, usd: number }} Spend */
/** @typedef {keyof Spend} Measure */
/** @typedef {{ ok: boolean, database: boolean, discord: boolean, docker: boolean, runtime?: string }} Health */
/**
 * @typedef {{ name: string, role: string, profile: string, model: string, channel_id: string, private: boolean,
 *   state: 'idle' | 'working' | 'asking' | 'waiting', running?: number, doing?: string, since?: string,
 *   running_count: number, tasks?: string[], queued: number, waiting_for?: string, over_budget?: string, last_used?: string, today: Spend }} Agent
 */
/** @typedef {{ id: number, agent: string, task?: string, from: string, text: string, since: string, status: string }} Job */
/** @typedef {{ paused?: string, running: Job[], waiting: Job[], waiting_count: number }} Queue */
/** @typedef {{ kind: string, what: string, why: string, agent?: string, ends_by_itself: boolean }} Stuck */
/** @typedef {{ label: string, action: string, style?: string, asks_for?: string }} Button */
/** @typedef {{ action: string, many: boolean, items: { label: string, detail?: string }[] }} Menu */
/**
 * @typedef {{ id: number, message: number, agent: string, text: string, tokens: Node[], shortened: boolean, hint?: string,
 *   buttons: Button[], menu?: Menu, expires: string }} Question
 */
/**
 * @typedef {{ id: number, agent: string, task?: string, from: string, origin: string, via?: string, text: string, sent_at: string,
 *   state: 'queued' | 'running' | 'offered' | 'answered' | 'failed' | 'refused' | 'cancelled', answer?: string, cause?: string,
 *   usage: Spend, conversation: string, place: string, kind?: string, doing?: string, said?: string, cut?: boolean,
 *   text_tokens?: Node[], said_tokens?: Node[], cause_tokens?: Node[] }} Entry
 */
/**
 * @typedef {{ id: number, started_at: string, outcome: string, duration_ms: number, usd: number,
 *   input_tokens: number, output_tokens: number, cache_read_tokens: number, cache_write_tokens: number }} Run
 */
/** @typedef {{ id: number, at: string, kind: string, summary: string, refused: boolean, reason?: string }} Action */
/** @typedef {{ agent?: string, measure: Measure, used: number, limit: number, resets: string }} Gauge */
/** @typedef {Spend & { agent: string, asked_by: string, asked_by_id: string }} RequesterSpend */
/** @typedef {{ time_zone: string, days: { date: string, agents: Record<string, Spend>, requesters?: RequesterSpend[] }[], budgets: Gauge[] }} Usage */

export {};
