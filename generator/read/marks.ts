import { ts } from "ts-morph";
import type { Options } from "../model.js";
import type { Constants } from "./constants.js";
import type { Library } from "./library.js";
import { type MarkerName, isMarkerName, readOptions } from "./options.js";
import { type Problems, SchemaError } from "./problems.js";
import { checkServerOnly } from "./server-only.js";
import { className, fixedInitializer, hasModifier, placeOf, plainName, symbolAt, unwrap } from "./symbols.js";

export interface Mark {
  readonly marker: MarkerName;
  /** Undefined where they are faulty, which has been reported. */
  readonly options: Options | undefined;
  /** The options as written, or the decorator if it has none. */
  readonly optionsNode: ts.Node;
}

export interface MemberMark extends Mark {
  readonly marker: "sync" | "saved" | "rpc" | "request";
  readonly name: string;
  /** `Class.member`, for messages. */
  readonly subject: string;
  readonly node: ts.PropertyDeclaration | ts.MethodDeclaration;
}

export function isFieldMarker(marker: MarkerName): boolean {
  return marker === "sync" || marker === "saved";
}

/** The markers written on one class, without those of its bases. */
export interface ClassMarks {
  readonly own: Mark | undefined;
  readonly members: readonly MemberMark[];
}

/** Finds the markers of classes, and reports those that stand where they cannot work. */
export class Marks {
  private readonly byClass = new Map<ts.ClassLikeDeclaration, ClassMarks>();

  constructor(
    private readonly checker: ts.TypeChecker,
    private readonly library: Library,
    private readonly constants: Constants,
    private readonly problems: Problems,
  ) {}

  of(node: ts.ClassLikeDeclaration): ClassMarks {
    let marks = this.byClass.get(node);
    if (!marks) {
      const parameters = node.members.flatMap((member) => (ts.isFunctionLike(member) ? [...member.parameters] : []));
      const members = this.problems.attemptEach([...node.members, ...parameters], (part) =>
        this.memberMark(node, part),
      );
      marks = { own: this.problems.attempt(() => this.classMark(node)), members: members.filter((mark) => !!mark) };
      this.byClass.set(node, marks);
    }
    return marks;
  }

  private classMark(node: ts.ClassLikeDeclaration): Mark | undefined {
    const mark = this.markOn(node, className(node));
    if (!mark || mark.marker === "entity" || mark.marker === "struct") return mark;
    const cause = `@${mark.marker} is for members, but ${className(node)} is a class.`;
    throw new SchemaError(placeOf(node), cause, "Mark a class with @entity() or @struct().");
  }

  private memberMark(
    owner: ts.ClassLikeDeclaration,
    node: ts.ClassElement | ts.ParameterDeclaration,
  ): MemberMark | undefined {
    const name = plainName(node);
    const subject = `${className(owner)}.${name ?? node.name?.getText() ?? "constructor"}`;
    const mark = this.markOn(node, subject);
    if (!mark) return undefined;
    const { marker } = mark;
    const refuse = (cause: string, cure: string): SchemaError =>
      new SchemaError(placeOf(node), `${subject} ${cause}`, cure);

    if (marker === "entity" || marker === "struct") {
      throw refuse(
        `has @${marker}, which is for classes.`,
        "Mark a field with @sync(), and a method with @rpc() or @request().",
      );
    }
    if (ts.isParameter(node))
      throw refuse("is a parameter, which cannot have a marker.", "Declare it in the class body.");
    if (hasModifier(node, ts.ModifierFlags.Static)) {
      throw refuse(
        "is static, but only instances are replicated.",
        "Remove `static`. State that exists once fits a Singleton.",
      );
    }
    if (node.name && ts.isPrivateIdentifier(node.name)) {
      throw refuse("is #private, so generated code cannot reach it.", "Use TypeScript's `private` instead.");
    }
    if (ts.isAccessor(node) || ts.isAutoAccessorPropertyDeclaration(node)) {
      throw refuse(
        "is an accessor, which cannot have a marker.",
        "Mark a plain field. To react to changes, use onChange.",
      );
    }
    if (name === "constructor" || name === "__proto__" || ts.isConstructorDeclaration(node)) {
      throw refuse("has a name that JavaScript reserves on every object.", "Rename it.");
    }
    if (name === undefined) throw refuse("has a computed name.", "Write the name out.");
    if (hasModifier(node, ts.ModifierFlags.Abstract)) {
      throw refuse("is abstract, so its marker never runs.", "Mark it in the subclass that implements it.");
    }
    if (isFieldMarker(marker)) {
      if (ts.isPropertyDeclaration(node)) return { ...mark, marker, name, subject, node };
      throw refuse(`is a method, but @${marker} is for fields.`, "Mark a method with @rpc() or @request().");
    }
    if (ts.isMethodDeclaration(node)) return { ...mark, marker, name, subject, node };
    throw refuse(`is a field, but @${marker} is for methods.`, `Declare it as a method: \`${name}(): void {}\`.`);
  }

  private markOn(node: ts.Node, subject: string): Mark | undefined {
    const decorators = ts.getDecorators(node as ts.HasDecorators) ?? [];
    const serverOnly = decorators.find((decorator) => this.library.nameOf(this.calleeOf(decorator)) === "serverOnly");
    const others = decorators.filter((decorator) => decorator !== serverOnly);
    const [first, second] = this.problems.attemptEach(others, (decorator) => this.markOf(decorator, subject));
    if (serverOnly) {
      const isCalled = ts.isCallExpression(this.follow(serverOnly.expression));
      checkServerOnly(serverOnly, { subject, isCalled, marker: first?.marker }, this.problems);
    }
    if (second) this.problems.report(second.optionsNode, `${subject} has more than one marker.`, "Keep one of them.");
    return first;
  }

  /** Looks through constants, as in `const axis = sync({ ... })`. */
  private follow(expression: ts.Expression, seen: readonly ts.Node[] = []): ts.Expression {
    const node = unwrap(expression);
    const initializer = ts.isCallExpression(node)
      ? undefined
      : fixedInitializer(symbolAt(this.checker, node)?.valueDeclaration);
    return initializer && !seen.includes(node) ? this.follow(initializer, [...seen, node]) : node;
  }

  private calleeOf({ expression }: ts.Decorator): ts.Symbol | undefined {
    const node = this.follow(expression);
    return symbolAt(this.checker, ts.isCallExpression(node) ? this.follow(node.expression) : node);
  }

  private markOf(decorator: ts.Decorator, subject: string): Mark | undefined {
    const expression = this.follow(decorator.expression);
    const call = ts.isCallExpression(expression) ? expression : undefined;
    const callee = call ? this.follow(call.expression) : expression;
    const symbol = symbolAt(this.checker, callee);
    const marker = this.library.nameOf(symbol);

    if (!isMarkerName(marker)) {
      const written = ts.isPropertyAccessExpression(callee) ? callee.name.text : callee.getText();
      if ((isMarkerName(written) || written === "serverOnly") && !symbol?.declarations?.length) {
        throw new SchemaError(
          decorator,
          `@${written} on ${subject} cannot be resolved.`,
          `Import ${written} from "netgen".`,
        );
      }
      if (this.checker.getTypeAtLocation(decorator.expression) !== this.library.markerType) return undefined;
      const cause = `The marker of ${subject} comes from a function, and the generator never runs the schema.`;
      throw new SchemaError(decorator, cause, "Write the marker in place, and share its options in a constant.");
    }
    if (!call) this.problems.report(decorator, `@${marker} on ${subject} is not called.`, `Write \`@${marker}()\`.`);
    const argument = call?.arguments[0];
    if (!argument) return { marker, options: {}, optionsNode: decorator };
    const options = this.problems.attempt(() =>
      readOptions({ marker, argument, subject }, this.constants, this.problems),
    );
    return { marker, options, optionsNode: argument };
  }
}
