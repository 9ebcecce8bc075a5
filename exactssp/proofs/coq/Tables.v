(** Tables and sums, for rules that must run in near-linear time. Extract.v turns the tables into arrays. *)

From ExactSSP Require Import Rules.

(** The function f, with its first n values worked out once. *)
Definition tabulate {A} (n : nat) (f : nat -> A) : nat -> A :=
  let table := map f (seq 0 n) in fun i => match nth_error table i with Some x => x | None => f i end.

Lemma tabulate_eq {A} n (f : nat -> A) i : tabulate n f i = f i.
Proof.
  unfold tabulate. rewrite nth_error_map. destruct (nth_error (seq 0 n) i) as [j|] eqn:E; [|easy].
  assert (Hi : (i < length (seq 0 n))%nat) by (apply nth_error_Some; now rewrite E). rewrite seq_length in Hi.
  apply (nth_error_nth _ _ O) in E. rewrite seq_nth in E by easy. now subst.
Qed.

(** The entries that have each key. Once extracted it takes one pass, and then constant time for a key below n. *)
Definition gather {A} (n : nat) (key : A -> nat) (l : list A) : nat -> list A :=
  tabulate n (fun i => filter (fun x => key x =? i)%nat l).

Lemma gather_eq {A} n (key : A -> nat) l i : gather n key l i = filter (fun x => key x =? i)%nat l.
Proof. unfold gather. now rewrite tabulate_eq. Qed.

(** The first n values of f, and nothing of what they were worked out from. *)
Definition stored {A} (n : nat) (otherwise : A) (f : nat -> A) : nat -> A :=
  let table := map f (seq 0 n) in fun i => nth i table otherwise.

Lemma stored_eq {A} n (otherwise : A) f i : (i < n)%nat -> stored n otherwise f i = f i.
Proof. intros H. unfold stored. rewrite (nth_indep _ _ (f O)) by now rewrite map_length, seq_length. now rewrite map_nth, seq_nth. Qed.

(** The first entry that has a key. Once extracted it is a hash table, whose size is that of the list. *)
Definition lookup {A} (key : A -> Z) (l : list A) : Z -> option A :=
  let table := map (fun x => (key x, x)) l in fun k => option_map snd (find (fun entry => fst entry =? k)%Z table).

Lemma lookup_spec {A} (key : A -> Z) l k :
  match lookup key l k with Some x => In x l /\ key x = k | None => forall x, In x l -> key x <> k end.
Proof.
  unfold lookup. induction l as [|y l IH]; simpl; [easy|]. destruct (Z.eqb_spec (key y) k); simpl; [auto|].
  destruct option_map; [tauto | intros x [<- | H]; auto].
Qed.

(** The position of the first action that passes the test, or else 0. *)
Fixpoint search (test : action -> bool) (l : list action) (u : nat) : nat :=
  match l with [] => O | a :: others => if test a then u else search test others (S u) end.
Definition first_passing (m : model) (test : nat -> action -> bool) : policy := fun i => search (test i) (actions m i) 0.

Lemma search_spec test l : forall u,
  if existsb test l then exists k, search test l u = (k + u)%nat /\ (k < length l)%nat /\ test (nth k l []) = true
  else search test l u = O.
Proof.
  induction l as [|a l IH]; intros u; simpl; [easy|]. destruct (test a) eqn:T; [exists O; repeat split; easy || lia|].
  specialize (IH (S u)). simpl. destruct existsb; [|easy]. destruct IH as (k & E & Hk & H). exists (S k). repeat split; easy || lia.
Qed.

Lemma first_passing_is_policy m test : is_policy m (first_passing m test).
Proof.
  intros i G. unfold first_passing, is_goal in *. pose proof (search_spec (test i) (actions m i) 0) as H.
  destruct existsb; [destruct H as (k & ? & ? & _); lia | rewrite H; destruct (actions m i); simpl; easy || lia].
Qed.

Lemma first_passing_passes m test i : existsb (test i) (actions m i) = true -> test i (taken m (first_passing m test) i) = true.
Proof.
  intros E. pose proof (search_spec (test i) (actions m i) 0) as H. rewrite E in H. destruct H as (k & Ek & _ & H).
  unfold taken, first_passing. now rewrite Ek, Nat.add_0_r.
Qed.

Lemma accepted_app first second : accepted (first ++ second) <-> accepted first /\ accepted second.
Proof. unfold accepted. now rewrite forallb_app, andb_true_iff. Qed.

Lemma accepted_each {A} (check : A -> list (string * bool)) l x : accepted (flat_map check l) -> In x l -> accepted (check x).
Proof. induction l as [|y l IH]; [easy|]. simpl. intros [? ?]%accepted_app [<- | ?]; auto. Qed.

(** [weigh], with denominators that do not grow needlessly. *)
Definition weighted (l : lottery) (f : nat -> Q) : Q := fold_left (fun sum c => add sum (fst c * f (snd c))) l 0.

Lemma weighted_is_weigh l f g : (forall i, f i == g i) -> weighted l f == weigh l g.
Proof.
  intros H. rewrite <- (Qplus_0_l (weigh l g)). unfold weighted. generalize 0.
  induction l as [|c l IH]; intros sum; simpl; [|rewrite IH, add_is_sum, H]; ring.
Qed.
