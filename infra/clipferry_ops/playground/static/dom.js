// The page's one way to make elements. Strings among the children become text, never markup.
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export const byId = (id) => document.getElementById(id);
