enum Level { Low, High = Low + 5, Top }
enum Word { Yes = "yes" }
console.log(Level.Top, Level[5], Word); //: 6 High { Yes: 'yes' }

abstract class Priced {
  abstract readonly unit: string;
  constructor(protected readonly price: number, public count = 2) {}
}
class Line extends Priced {
  unit = "kg";
  total = this.price * this.count + this.fee;
  declare note: string;
  constructor(private fee: number) {
    super(3);
  }
}
const line = new Line(1) as Line;
(line.count as number)++;
console.log(line!.total, line.count satisfies number, "note" in line); //: 7 3 false

function pick(list: string[]): string;
function pick<T>(list: T[], at?: number): T {
  return list[at ?? 0];
}
console.log(pick<string>(["a"])); //: a
