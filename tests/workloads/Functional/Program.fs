// What the F# compiler makes of unions, closures, sequences and structs.
module Program

type Expression =
    | Number of float
    | Add of Expression * Expression
    | Scale of int64 * Expression

[<Struct>]
type Reading = { Name: string; Value: float; Count: uint16 }

[<Struct>]
type Verdict =
    | Fine of amount: int
    | Wrong of reason: string

exception Stopped of int

let rec evaluate =
    function
    | Number x -> x
    | Add(a, b) -> evaluate a + evaluate b
    | Scale(by, a) -> float by * evaluate a

let rec even n = n = 0 || odd (n - 1)
and odd n = n <> 0 && even (n - 1)

let (|Small|Large|) n = if n < 10 then Small else Large(n / 10)

let judge n =
    try
        try
            match n with
            | Small -> Fine(Checked.(*) n 1000000000)
            | Large tens -> raise (Stopped tens)
        finally
            System.Console.Write "judged "
    with
    | Stopped tens when tens > 1 -> Wrong(string tens)
    | :? System.OverflowException -> Wrong "overflow"

let squares limit =
    seq {
        for n in 1..limit do
            if n % 3 <> 0 then
                yield struct (n, n * n)
    }

let show (value: obj) = System.Console.WriteLine value

[<EntryPoint>]
let main _ =
    show (evaluate (List.fold (fun sum n -> Add(Scale(int64 n, sum), Number 0.5)) (Number 1.0) [ 1..6 ]))
    show (even 1000001)
    for n in [ 2; 7; 35 ] do
        match judge n with
        | Fine amount -> show amount
        | Wrong reason -> show reason
    show (squares 20 |> Seq.sumBy (fun struct (n, square) -> square - n))
    let readings = Array.init 9 (fun n -> { Name = string (n * 7 % 5); Value = float n / 4.0; Count = uint16 -n })
    show (readings |> Array.sort |> Array.map (fun each -> each.Name + string each.Count) |> String.concat " ")
    show (readings |> Array.fold (fun map each -> Map.add each.Name each.Value map) Map.empty |> Map.count)
    show (task { return readings[1] = { readings[1] with Count = 65535us } }).Result
    0
