/** "1 turn", "1,200 turns". Grouped by hand, as loading a locale would cost the command line a tenth of its start. */
export function count(amount: number, noun: string): string {
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${amount === 1 ? '' : 's'}`
}
