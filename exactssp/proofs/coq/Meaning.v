(** What the certificates claim. This is the only file that a reader has to trust. *)

From Coq Require Export String List QArith Qabs.
Export ListNotations.

(** * Models

    A model lists the actions of each state, and an action lists its outcomes.
    States are numbered from 0. A state without actions is a goal. *)

Record outcome := to { next : nat; probability : Q; cost : Q }.
Definition action := list outcome.
Record model := { size : nat; listed : nat -> list action }.

Definition actions (m : model) (i : nat) : list action := if (i <? size m)%nat then listed m i else [].
Definition is_goal (m : model) (i : nat) : bool := match actions m i with [] => true | _ => false end.

Definition expect (a : action) (f : outcome -> Q) : Q :=
  fold_right (fun o sum => probability o * f o + sum) 0 a.

Definition is_law (a : action) : Prop :=
  (forall o, In o a -> 0 < probability o) /\ expect a (fun _ => 1) == 1.
Definition is_model (m : model) : Prop :=
  forall i a, In a (actions m i) -> is_law a /\ forall o, In o a -> (next o < size m)%nat.

(** * Policies, and Assumption 1.1

    A stationary deterministic policy gives the position of an action at each state.
    At a goal nothing happens: [taken] has no outcomes, so every expectation is 0. *)

Definition policy := nat -> nat.
Definition is_policy (m : model) (mu : policy) : Prop :=
  forall i, is_goal m i = false -> (mu i < length (actions m i))%nat.
Definition taken (m : model) (mu : policy) (i : nat) : action := nth (mu i) (actions m i) [].

(** J_k: the expected cost of the first k stages from state i. *)
Fixpoint J (m : model) (mu : policy) (i k : nat) : Q :=
  match k with
  | O => 0
  | S k => expect (taken m mu i) (fun o => cost o + J m mu (next o) k)
  end.

(** The probability of not having reached a goal after k stages from state i. *)
Fixpoint unfinished (m : model) (mu : policy) (i k : nat) : Q :=
  match k with
  | O => if is_goal m i then 0 else 1
  | S k => expect (taken m mu i) (fun o => unfinished m mu (next o) k)
  end.

Definition eventually (P : nat -> Prop) : Prop := exists K, forall k, (K <= k)%nat -> P k.
Definition tends_to (s : nat -> Q) (l : Q) : Prop :=
  forall eps, 0 < eps -> eventually (fun k => Qabs (s k - l) <= eps).
Definition tends_to_infinity (s : nat -> Q) : Prop := forall bound, eventually (fun k => bound <= s k).

Definition proper (m : model) (mu : policy) : Prop := forall i, tends_to (unfinished m mu i) 0.

Definition all_policies_proper (m : model) : Prop := forall mu, is_policy m mu -> proper m mu.
Definition proper_policy_exists (m : model) : Prop := exists mu, is_policy m mu /\ proper m mu.
Definition improper_policies_diverge (m : model) : Prop :=
  forall mu, is_policy m mu -> ~ proper m mu -> exists i, tends_to_infinity (J m mu i).
Definition assumption_holds (m : model) : Prop := is_model m /\ proper_policy_exists m /\ improper_policies_diverge m.

(** * Strategies, and values

    A strategy sees every earlier state, action and outcome, and the present state.
    It answers with a lottery: some positions of actions, each with its chance. *)

Definition history := list (nat * nat * outcome).
Definition lottery := list (Q * nat).
Definition strategy := history -> nat -> lottery.
Definition always (mu : policy) : strategy := fun _ i => [(1, mu i)].

Definition weigh (l : lottery) (f : nat -> Q) : Q := fold_right (fun c sum => fst c * f (snd c) + sum) 0 l.
Definition is_strategy (m : model) (sigma : strategy) : Prop :=
  forall past i, is_goal m i = false -> weigh (sigma past i) (fun _ => 1) == 1 /\
  forall c, In c (sigma past i) -> 0 < fst c /\ (snd c < length (actions m i))%nat.

(** The expectation, over one stage, of a function of the longer history and the outcome. It is 0 at a goal. *)
Definition stage (m : model) (sigma : strategy) (past : history) (i : nat) (f : history -> outcome -> Q) : Q :=
  weigh (sigma past i) (fun u => expect (nth u (actions m i) []) (fun o => f ((i, u, o) :: past) o)).

(** The expected cost of the next k stages at the discount d, which is 1 for no discount. *)
Fixpoint total (m : model) (d : Q) (sigma : strategy) (past : history) (i k : nat) : Q :=
  match k with
  | O => 0
  | S k => stage m sigma past i (fun past o => cost o + d * total m d sigma past (next o) k)
  end.

(** The expected number of the next k stages that are played before a goal is reached. *)
Fixpoint time (m : model) (sigma : strategy) (past : history) (i k : nat) : Q :=
  match k with
  | O => 0
  | S k => stage m sigma past i (fun past o => 1 + time m sigma past (next o) k)
  end.

(** Without a discount, only strategies that end in finite expected time compete. *)
Definition competes (m : model) (d : Q) (sigma : strategy) (i : nat) : Prop :=
  is_strategy m sigma /\ (d < 1 \/ exists bound, forall k, time m sigma [] i k <= bound).

(** The lower limit of a sequence is at least x; its upper limit is at most x. *)
Definition at_least (s : nat -> Q) (x : Q) : Prop := forall eps, 0 < eps -> eventually (fun k => x - eps <= s k).
Definition at_most (s : nat -> Q) (x : Q) : Prop := forall eps, 0 < eps -> eventually (fun k => s k <= x + eps).

(** The policy competes, and its cost lies between the bounds.
    Unless it was [given], no competing strategy costs less than the lower bound. *)
Definition has_bounds_at (m : model) (d : Q) (given : bool) (mu : policy) (i : nat) (lower upper : Q) : Prop :=
  competes m d (always mu) i /\
  at_least (total m d (always mu) [] i) lower /\ at_most (total m d (always mu) [] i) upper /\
  (given = false -> forall sigma, competes m d sigma i -> at_least (total m d sigma [] i) lower).

Definition has_bounds (m : model) (d : Q) (given : bool) (mu : policy) (lower upper : nat -> Q) : Prop :=
  is_model m /\ forall i, (i < size m)%nat -> has_bounds_at m d given mu i (lower i) (upper i).
Definition has_values (m : model) (d : Q) (given : bool) (mu : policy) (v : nat -> Q) : Prop :=
  has_bounds m d given mu v v.

(** The value is −∞: competing strategies cost less than any number. *)
Definition is_unbounded (m : model) (i : nat) : Prop :=
  forall x, exists sigma, competes m 1 sigma i /\ at_most (total m 1 sigma [] i) x.

(** The value is +∞ at the [doomed] states: no strategy competes from there or, if it was given, the policy does not. *)
Definition has_bounds_or_infinities m given mu (doomed unbounded : nat -> bool) (lower upper : nat -> Q) : Prop :=
  is_model m /\ forall i, (i < size m)%nat ->
  if doomed i then forall sigma, (given = true -> sigma = always mu) -> ~ competes m 1 sigma i
  else if unbounded i then given = false /\ is_unbounded m i
  else has_bounds_at m 1 given mu i (lower i) (upper i).

(** * Reaching a target *)

(** The probability of reaching the target within k more stages, and before any other state that is to be avoided. *)
Fixpoint reached (m : model) (target avoid : nat -> bool) (sigma : strategy) (past : history) (i k : nat) : Q :=
  if target i then 1 else if avoid i then 0 else
  match k with
  | O => 0
  | S k => stage m sigma past i (fun past o => reached m target avoid sigma past (next o) k)
  end.

(** The policy's probability lies between the bounds, and that of no strategy lies beyond them in the wanted direction. *)
Definition has_reach (m : model) (greatest : bool) (target avoid : nat -> bool) (mu : policy) (lower upper : nat -> Q) :=
  is_model m /\ is_strategy m (always mu) /\ forall i, (i < size m)%nat ->
  let chance sigma := reached m target avoid sigma [] i in
  at_least (chance (always mu)) (lower i) /\ at_most (chance (always mu)) (upper i) /\
  forall sigma, is_strategy m sigma ->
  if greatest then at_most (chance sigma) (upper i) else at_least (chance sigma) (lower i).

(** * Reaching a target with the right amount spent *)

(** A run that stops at no goal stays there for ever, at no cost. *)
Definition stay (i : nat) : outcome := to i 1 0.

(** A counter adds up costs in some [unit_cost], or else steps. The target only counts from [least] to [most] of them. *)
Record counter := { unit_cost : option Q; least : Z; most : option Z }.
Definition price (c : counter) (o : outcome) : Q := match unit_cost c with Some u => cost o / u | None => 1 end.
Definition spent (c : counter) (past : history) : Q := fold_right (fun step sum => price c (snd step) + sum) 0 past.
Definition is_due (c : counter) (x : Q) : bool :=
  Qle_bool (inject_Z (least c)) x && match most c with Some b => Qle_bool x (inject_Z b) | None => true end.

Fixpoint reached_when_due m c (target avoid : nat -> bool) (sigma : strategy) (past : history) (i k : nat) : Q :=
  if target i && is_due c (spent c past) then 1 else if avoid i then 0 else
  match k with
  | O => 0
  | S k => let later past o := reached_when_due m c target avoid sigma past (next o) k in
           if is_goal m i then later ((i, O, stay i) :: past) (stay i) else stage m sigma past i later
  end.

(** As [has_reach], from the states of [start]. The best choice depends on what was spent, so [own] is a strategy. *)
Definition has_counted_reach m c (greatest : bool) target avoid (start : list nat) (own : strategy) (lower upper : nat -> Q) :=
  is_model m /\ is_strategy m own /\ forall i, In i start ->
  let chance sigma := reached_when_due m c target avoid sigma [] i in
  at_least (chance own) (lower i) /\ at_most (chance own) (upper i) /\
  forall sigma, is_strategy m sigma ->
  if greatest then at_most (chance sigma) (upper i) else at_least (chance sigma) (lower i).

(** * The total up to a target *)

(** The model whose goals are the target. *)
Definition stopped (m : model) (target : nat -> bool) : model :=
  {| size := size m; listed := fun i => if target i then [] else if is_goal m i then [[stay i]] else actions m i |}.

(** From an [endless] state the policy has a positive chance never to end. From any other, every strategy ends in
    finite expected time and costs at least the lower bound, and the policy's cost lies between the bounds. *)
Definition has_sure_bounds (m : model) (mu : policy) (endless : nat -> bool) (lower upper : nat -> Q) : Prop :=
  is_model m /\ is_policy m mu /\ forall i, (i < size m)%nat ->
  if endless i then exists chance, 0 < chance /\ forall k, chance <= unfinished m mu i k
  else (forall sigma, is_strategy m sigma -> competes m 1 sigma i) /\ has_bounds_at m 1 false mu i (lower i) (upper i).

(** * A fixed number of steps *)

(** The greatest or least payoff of any strategy from each state lies between the bounds. *)
Definition has_best (m : model) (greatest : bool) (payoff : strategy -> nat -> Q) (lower upper : nat -> Q) : Prop :=
  let some (P : Q -> nat -> Prop) := exists sigma, is_strategy m sigma /\ forall i, (i < size m)%nat -> P (payoff sigma i) i in
  let every (P : Q -> nat -> Prop) := forall sigma, is_strategy m sigma -> forall i, (i < size m)%nat -> P (payoff sigma i) i in
  is_model m /\ (if greatest then some else every) (fun x i => lower i <= x) /\
                (if greatest then every else some) (fun x i => x <= upper i).

Definition has_reach_within m (steps : nat) greatest target avoid :=
  has_best m greatest (fun sigma i => reached m target avoid sigma [] i steps).
Definition has_total_of m (steps : nat) greatest := has_best m greatest (fun sigma i => total m 1 sigma [] i steps).

(** * The total cost of a policy that may never end

    The total is the lower limit of J_k, which may keep oscillating. *)

Definition again_and_again (P : nat -> Prop) : Prop := forall K, exists k, (K <= k)%nat /\ P k.

(** In the end the sequence stays above anything less than [lower], yet it keeps dipping to [upper] or nearly. *)
Definition lower_limit_between (s : nat -> Q) (lower upper : Q) : Prop :=
  at_least s lower /\ forall eps, 0 < eps -> again_and_again (fun k => s k <= upper + eps).

Inductive extent := plus_infinity | finite | minus_infinity.

(** At each state the total is infinite as [kind] says, or else lies between the bounds. *)
Definition has_total_bounds (m : model) (mu : policy) (kind : nat -> extent) (lower upper : nat -> Q) : Prop :=
  is_model m /\ is_policy m mu /\ forall i, (i < size m)%nat ->
  match kind i with
  | plus_infinity => tends_to_infinity (J m mu i)
  | finite => lower_limit_between (J m mu i) (lower i) (upper i)
  | minus_infinity => tends_to_infinity (fun k => - J m mu i k)
  end.
Definition has_totals (m : model) (mu : policy) (kind : nat -> extent) (v : nat -> Q) : Prop :=
  has_total_bounds m mu kind v v.

(** A limit is a number, or [None] if there is no limit. *)
Definition is_below (x : Q) (limit : option Q) : Prop := match limit with Some y => x < y | None => True end.
Definition is_above (x : Q) (limit : option Q) : Prop := match limit with Some y => y < x | None => True end.

(** * Perturbed models, and the margin of Lemma 3.5

    The paper has one goal, and one probability for each successor. So all goals share the spot [size m],
    and the [chance] of a spot adds up the outcomes that lead there. *)

Definition spot (m : model) (i : nat) : nat := if is_goal m i then size m else i.
Definition chance (m : model) (a : action) (j : nat) : Q := expect a (fun o => if spot m (next o) =? j then 1 else 0).
Definition action_at (m : model) (i u : nat) : action := nth u (actions m i) [].

(** The second model has the states of the first, and a related action in the place of each of its actions. *)
Definition is_variant (related : action -> action -> Prop) (m other : model) : Prop :=
  is_model other /\ size other = size m /\ forall i, length (actions other i) = length (actions m i) /\
  forall u, (u < length (actions m i))%nat -> related (action_at m i u) (action_at other i u).

(** Expected costs and chances move by at most delta, and nothing impossible becomes possible: the sets B and A. *)
Definition is_near (m : model) (delta : Q) (a b : action) : Prop :=
  Qabs (expect b cost - expect a cost) <= delta /\
  forall j, Qabs (chance m b j - chance m a j) <= delta /\ (0 < chance m b j -> 0 < chance m a j).
Definition is_perturbed (m : model) (delta : Q) : model -> Prop := is_variant (is_near m delta) m.

(** Nothing possible can become impossible: (3.39). *)
Definition keeps_transitions (m : model) (delta : Q) : Prop := forall other, is_perturbed m delta other ->
  forall i u j, 0 < chance m (action_at m i u) j -> 0 < chance m (action_at other i u) j.

(** The conclusion of Lemma 3.5: each improper policy has a state from which it costs +∞ in all perturbed models. *)
Definition admissible (m : model) (delta : Q) : Prop :=
  keeps_transitions m delta /\ forall mu, is_policy m mu -> ~ proper m mu ->
  exists i, forall other, is_perturbed m delta other -> tends_to_infinity (J other mu i).

Definition has_margin (m : model) (delta0 lower upper : option Q) : Prop :=
  assumption_holds m /\ forall delta, 0 <= delta ->
  (keeps_transitions m delta <-> is_below delta delta0) /\
  (is_below delta lower -> admissible m delta) /\ (admissible m delta -> is_below delta upper).

(** * A discount as a chance to end

    Each action keeps its expected cost. It goes on as before with the chance d, and else leads to a goal. *)

Definition is_ending (m : model) (d : Q) (other : model) : Prop :=
  is_model m /\ 0 <= d < 1 /\ is_variant (fun a b => expect b cost == expect a cost /\
    forall j, chance m b j == d * chance m a j + (if size m =? j then 1 - d else 0)) m other.

(** * Repairs *)

(** The states that are left out lose their actions, and no action that is left leads to them. *)
Definition without (m : model) (left_out : nat -> bool) : model :=
  {| size := size m;
     listed i := if left_out i then [] else filter (forallb (fun o => negb (left_out (next o)))) (listed m i) |}.

Definition charge (c : Q) : action -> action := map (fun o => to (next o) (probability o) (cost o + c)).
Definition with_step_cost (m : model) (c : Q) : model := {| size := size m; listed i := map (charge c) (listed m i) |}.

Definition is_least_step_cost (m : model) (least : option Q) : Prop :=
  forall c, assumption_holds (with_step_cost m c) <-> is_above c least.

Definition is_optimal (m : model) (mu : policy) : Prop := exists v, has_values m 1 false mu v.

(** Below the limit there are optimal policies, and all are optimal without the step cost. Above it, none is. *)
Definition is_greatest_step_cost (m : model) (greatest : option Q) : Prop :=
  forall c, 0 < c -> let charged := with_step_cost m c in
  (is_below c greatest -> (exists mu, is_optimal charged mu) /\ forall mu, is_optimal charged mu -> is_optimal m mu) /\
  (forall limit mu, greatest = Some limit -> limit < c -> is_optimal charged mu -> ~ is_optimal m mu).

Definition has_best_value (m : model) (i : nat) (x : Q) : Prop :=
  (i < size m)%nat /\ exists mu, has_bounds_at m 1 false mu i x x.

(** The merged model meets the assumption, and each state that is kept has the value of its image plus its offset. *)
Definition has_merged (m : model) (left_out : nat -> bool) (merged : model) (image : nat -> nat) (offset : nat -> Q) : Prop :=
  assumption_holds merged /\ forall i, (i < size m)%nat -> left_out i = false ->
  exists x y, has_best_value m i x /\ has_best_value merged (image i) y /\ x == y + offset i.
