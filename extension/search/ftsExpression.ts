import type { Query } from './query';

/** FTS5 has no unary NOT, so a query becomes an expression and whether the messages wanted are all the others. */
export interface Expression {
  match: string;
  negated: boolean;
}

const group = (operator: 'AND' | 'OR', parts: string[]): string =>
  parts.length === 1 ? (parts[0] ?? '') : `(${parts.join(` ${operator} `)})`;

const inverse = ({ match, negated }: Expression): Expression => ({ match, negated: !negated });

function allOf(operands: Expression[]): Expression {
  const present = operands.filter(({ negated }) => !negated).map(({ match }) => match);
  const absent = operands.filter(({ negated }) => negated).map(({ match }) => match);
  if (present.length === 0) return { match: group('OR', absent), negated: true };
  const match = group('AND', present);
  return { match: absent.length === 0 ? match : `(${match} NOT ${group('OR', absent)})`, negated: false };
}

/** The user's text reaches SQLite only as quoted words, which hold no quote. */
export function toExpression(query: Query): Expression {
  switch (query.kind) {
    case 'term': {
      const phrases = query.spellings.map((words) => `"${words.join(' ')}"${query.prefix ? '*' : ''}`);
      return { match: group('OR', phrases), negated: false };
    }
    case 'not':
      return inverse(toExpression(query.operand));
    case 'and':
      return allOf(query.operands.map(toExpression));
    case 'or':
      return inverse(allOf(query.operands.map((operand) => inverse(toExpression(operand)))));
  }
}
