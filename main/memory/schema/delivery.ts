export const delivery = ``
