import { ts } from "ts-morph";
import type { NamedType, Options, Recipients, RequestModel, RpcModel } from "../model.js";
import { type Holder, optionsOf, propertyOf, readGroup, siteOf } from "./holder.js";
import { substitute } from "./lineage.js";
import type { MemberMark } from "./marks.js";
import { SchemaError, Skipped, listOf } from "./problems.js";
import { type Site, describeType } from "./site.js";
import { isReference } from "./symbols.js";
import { readWholeValue } from "./value-types.js";

/** The signature of the marked method. An unmarked override may rename or leave out parameters, and does not count. */
function signatureOf(mark: MemberMark, holder: Holder): ts.Signature {
  const { checker } = holder.context;
  const inherited = propertyOf(mark.name, holder);
  const symbol = inherited?.declarations?.includes(mark.node) ? inherited : checker.getSymbolAtLocation(mark.node.name);
  if (!symbol) throw new Skipped();
  const signatures = checker.getNonNullableType(checker.getTypeOfSymbol(symbol)).getCallSignatures();
  if (signatures.length === 1) return signatures[0]!;
  const cause = `${mark.subject} has overloads, but the wire needs one list of parameters.`;
  throw new SchemaError(mark.node.name, cause, "Use optional parameters, or a method for each overload.");
}

function readParameter(parameter: ts.Symbol, name: string, key: string, call: Site): NamedType {
  const node = parameter.valueDeclaration as ts.ParameterDeclaration;
  const subject = `the parameter ${name} of ${call.subject}`;
  if (node.dotDotDotToken) {
    throw new SchemaError(node.name, `${call.subject} has a rest parameter.`, `Take ${name} as one array.`);
  }
  const site: Site = { ...call, subject, node: node.name, options: call.options.nested("args").nested(key) };
  const type = readWholeValue(call.context.checker.getTypeOfSymbol(parameter), site);
  // The checker shows a parameter with a default as the method's body sees it, which is never undefined.
  return { name, type: node.initializer && type.kind !== "optional" ? { kind: "optional", inner: type } : type };
}

function readParameters(mark: MemberMark, { parameters }: ts.Signature, site: Site): NamedType[] {
  const { problems } = site.context;
  const names = parameters.map(({ name, valueDeclaration }, index) =>
    ts.isIdentifier((valueDeclaration as ts.ParameterDeclaration).name) ? name : `argument${index + 1}`,
  );
  const given = Object.keys((optionsOf(mark).args as Options | undefined) ?? {});
  // Linters ask for an underscore on a parameter that an empty body does not use.
  const keys = names.map((name) => {
    const bare = name.replace(/^_/, "");
    return given.includes(name) || names.includes(bare) ? name : bare;
  });
  for (const name of given) {
    if (keys.includes(name)) continue;
    const cure = names.length > 0 ? `Use the name of a parameter: ${listOf(names, "or")}.` : "Remove args.";
    problems.report(
      site.options.nested("args").placeOf(name),
      `${mark.subject} has no parameter ${name}, which args names.`,
      cure,
    );
  }
  return problems.attemptEach(names.entries(), ([index, name]) =>
    readParameter(parameters[index]!, name, keys[index]!, site),
  );
}

function isVoid(type: ts.Type, { bindings }: Site): boolean {
  return (substitute(type, bindings).flags & (ts.TypeFlags.VoidLike | ts.TypeFlags.Never)) !== 0;
}

export function readRpc(mark: MemberMark, holder: Holder): RpcModel {
  const site = siteOf(mark, holder);
  const options = optionsOf(mark);
  const signature = signatureOf(mark, holder);
  const returned = signature.getReturnType();
  if (!isVoid(returned, site)) {
    const cause = `${mark.subject} returns ${describeType(returned, site)}, but nothing comes back from an RPC.`;
    holder.context.problems.report(site.node, cause, "Return void. For a reply, let the client call a @request.");
  }
  return {
    name: mark.name,
    parameters: readParameters(mark, signature, site),
    to: (options.to as Recipients | undefined) ?? "all",
    group: readGroup(mark, holder),
    predicted: options.predicted === true,
    onServer: options.onServer === true,
  };
}

function readReply(returned: ts.Type, call: Site): RequestModel["reply"] {
  const isPromise = isReference(returned) && returned.getSymbol()?.name === "Promise";
  const reply = isPromise ? call.context.checker.getTypeArguments(returned)[0]! : returned;
  if (isVoid(reply, call)) {
    if (!call.options.has("reply")) return isPromise ? "empty" : "none";
    const cause = `${call.subject} has the option reply, but replies with no value.`;
    throw new SchemaError(call.options.placeOf("reply"), cause, "Remove the option, or return a Promise of a value.");
  }
  if (isPromise) {
    return readWholeValue(reply, {
      ...call,
      isFromClient: false,
      subject: `the reply of ${call.subject}`,
      options: call.options.nested("reply"),
    });
  }
  const name = describeType(returned, call);
  const cause = `${call.subject} returns ${name}, but a reply reaches the caller later.`;
  throw new SchemaError(call.node, cause, `Make it \`async\` and return Promise<${name}>, or return void.`);
}

export function readRequest(mark: MemberMark, holder: Holder): RequestModel {
  const site = siteOf(mark, holder);
  const signature = signatureOf(mark, holder);
  return {
    name: mark.name,
    parameters: readParameters(mark, signature, site),
    from: (optionsOf(mark).from as RequestModel["from"] | undefined) ?? "owner",
    reply: readReply(signature.getReturnType(), site),
  };
}
